#include "platform/linux/sampling/moved_code.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/memory_images.h"

namespace prof::platform {
namespace {

constexpr std::uint64_t page_size = 4096;
constexpr std::uint64_t most_compared = 64 << 10;

// The place of the region in the file, if the segment is loaded with that bias and the region is a copy of it.
std::optional<std::uint64_t> offset_of_copy(Pid pid, const MemoryRegion& region, const Descriptor& file,
                                            const Elf64_Phdr& code, std::uint64_t bias) {
  const std::uint64_t file_start = bias + code.p_vaddr - code.p_offset;
  const std::uint64_t start = std::max(region.start, bias + code.p_vaddr);
  const std::uint64_t end = std::min({region.end, bias + code.p_vaddr + code.p_filesz, start + most_compared});
  if (start >= end || region.start < file_start) return std::nullopt;
  const Descriptor memory(open(proc_path(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  const std::string bytes = read_at(file, start - file_start, end - start);
  if (bytes.empty() || bytes != read_at(memory, start, end - start)) return std::nullopt;
  return region.start - file_start;
}

std::optional<std::uint64_t> offset_in_file_of(const MemoryRegion& neighbour, Pid pid, const MemoryRegion& region) {
  const std::string path = proc_path(pid, "root" + neighbour.path);
  if (struct stat status{}; stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  const std::vector<Elf64_Phdr> segments = read_segments(file);
  for (const Elf64_Phdr& own : segments) {
    // Two segments can share a page of the file, so the neighbour may be of either.
    if (own.p_type != PT_LOAD || neighbour.file_offset + page_size <= own.p_offset ||
        neighbour.file_offset >= own.p_offset + own.p_filesz)
      continue;
    const std::uint64_t bias = neighbour.start - neighbour.file_offset + own.p_offset - own.p_vaddr;
    for (const Elf64_Phdr& code : segments) {
      if (code.p_type != PT_LOAD || (code.p_flags & PF_X) == 0) continue;
      if (const auto offset = offset_of_copy(pid, region, file, code, bias)) return offset;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<MemoryRegion> origin_of_moved_code(Pid pid, const MemoryRegion& anonymous,
                                                 const std::vector<MemoryRegion>& regions) {
  // A module's data follows its code. So the next mapping of a file is of that module, and starts far enough into it.
  const auto next = std::ranges::find_if(
      regions, [&](const MemoryRegion& region) { return region.inode != 0 && region.end > anonymous.start; });
  if (next == regions.end() || next->start - next->file_offset >= anonymous.end) return std::nullopt;
  const std::optional<std::uint64_t> offset = offset_in_file_of(*next, pid, anonymous);
  if (!offset) return std::nullopt;
  return MemoryRegion{anonymous.start, anonymous.end, *offset, next->inode, true, next->path};
}

}  // namespace prof::platform
