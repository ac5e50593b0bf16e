#include "platform/linux/sampling/memory_images.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <ranges>

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

constexpr std::uint64_t largest_rebuilt_segment = 256 << 20;

}  // namespace

Descriptor memory_file() { return Descriptor(memfd_create("prof-module", MFD_CLOEXEC)); }

Descriptor rebuild_from_memory(Pid pid, const MemoryRegion& code) {
  const Descriptor memory(open(proc_path(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  Descriptor image = memory_file();
  bool has_header = false;
  const std::vector<MemoryRegion> regions = read_regions(pid).value_or(std::vector<MemoryRegion>{});
  // Backwards, because a page that two segments share is unchanged only in the earlier one.
  for (const MemoryRegion& region : std::views::reverse(regions)) {
    if (region.inode != code.inode || region.end - region.start > largest_rebuilt_segment) continue;
    std::string bytes(region.end - region.start, '\0');
    const ssize_t size = pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(region.start));
    if (size <= 0 || pwrite(image.get(), bytes.data(), size, static_cast<off_t>(region.file_offset)) != size) continue;
    has_header = has_header || (region.file_offset == 0 && bytes.starts_with(ELFMAG));
  }
  const auto clear = [&](std::size_t offset, std::size_t size) {
    const std::uint64_t zero = 0;
    return pwrite(image.get(), &zero, size, static_cast<off_t>(offset)) > 0;
  };
  // Section headers are not loaded.
  const bool is_whole =
      has_header && clear(offsetof(Elf64_Ehdr, e_shoff), 8) && clear(offsetof(Elf64_Ehdr, e_shnum), 4);
  return is_whole ? std::move(image) : Descriptor();
}

Descriptor copy_own_vdso() {
  const auto* start = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (!start) return {};
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(start);
  Descriptor image = memory_file();
  const std::size_t size = header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize;
  return write_all(image.get(), {start, size}) ? std::move(image) : Descriptor();
}

}  // namespace prof::platform
