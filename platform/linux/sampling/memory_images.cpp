#include "platform/linux/sampling/memory_images.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <ranges>

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

constexpr std::uint64_t largest_rebuilt_segment = 256 << 20;

template <class Entry>
std::vector<Entry> read_table(const Descriptor& file, std::uint64_t offset, std::size_t count) {
  const std::string bytes = read_at(file, offset, count * sizeof(Entry));
  std::vector<Entry> table(bytes.size() / sizeof(Entry));
  std::copy_n(bytes.begin(), table.size() * sizeof(Entry), reinterpret_cast<char*>(table.data()));
  return table;
}

bool is_32_bit(const Descriptor& file) { return read_at(file, EI_CLASS, 1) == std::string(1, ELFCLASS32); }

template <class Header, class Segment>
std::vector<Elf64_Phdr> segments_in(const Descriptor& file) {
  const std::vector<Header> header = read_table<Header>(file, 0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return {};
  std::vector<Elf64_Phdr> all;
  for (const Segment& own : read_table<Segment>(file, header[0].e_phoff, header[0].e_phnum))
    all.push_back(
        {own.p_type, own.p_flags, own.p_offset, own.p_vaddr, own.p_paddr, own.p_filesz, own.p_memsz, own.p_align});
  return all;
}

// glibc's loader adds the load address to the pointers in the dynamic segment.
template <class Entry>
void restore_dynamic_pointers(const Descriptor& image, std::uint64_t header_address) {
  constexpr std::size_t most_entries = 4096;
  constexpr std::array<Elf64_Sxword, 5> pointers{DT_SYMTAB, DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM};
  const std::vector<Elf64_Phdr> segments = read_segments(image);
  const auto first = std::ranges::find(segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (first == segments.end() || dynamic == segments.end()) return;
  const std::uint64_t bias = header_address - (first->p_vaddr - first->p_offset);
  std::vector<Entry> entries =
      read_table<Entry>(image, dynamic->p_offset, std::min(dynamic->p_filesz / sizeof(Entry), most_entries));
  for (Entry& entry : entries) {
    if (std::ranges::find(pointers, entry.d_tag) != pointers.end() && entry.d_un.d_ptr >= bias)
      entry.d_un.d_ptr -= static_cast<decltype(entry.d_un.d_ptr)>(bias);
  }
  std::ignore =
      pwrite(image.get(), entries.data(), entries.size() * sizeof(Entry), static_cast<off_t>(dynamic->p_offset));
}

// Section headers are not loaded.
template <class Header>
bool drop_section_headers(const Descriptor& image) {
  std::vector<Header> header = read_table<Header>(image, 0, 1);
  if (header.empty()) return false;
  header[0].e_shoff = header[0].e_shnum = header[0].e_shstrndx = 0;
  return pwrite(image.get(), header.data(), sizeof(Header), 0) > 0;
}

}  // namespace

std::vector<Elf64_Phdr> read_segments(const Descriptor& file) {
  return is_32_bit(file) ? segments_in<Elf32_Ehdr, Elf32_Phdr>(file) : segments_in<Elf64_Ehdr, Elf64_Phdr>(file);
}

Descriptor memory_file() { return Descriptor(memfd_create("prof-module", MFD_CLOEXEC)); }

Descriptor rebuild_from_memory(Pid pid, const MemoryRegion& code) {
  const Descriptor memory(open(proc_path(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  Descriptor image = memory_file();
  std::optional<std::uint64_t> header_address;
  const std::vector<MemoryRegion> regions = read_regions(pid).value_or(std::vector<MemoryRegion>{});
  // Backwards, because a page that two segments share is unchanged only in the earlier one.
  for (const MemoryRegion& region : std::views::reverse(regions)) {
    if (region.inode != code.inode || region.end - region.start > largest_rebuilt_segment) continue;
    const std::string bytes = read_at(memory, region.start, region.end - region.start);
    const auto size = static_cast<ssize_t>(bytes.size());
    if (size == 0 || pwrite(image.get(), bytes.data(), size, static_cast<off_t>(region.file_offset)) != size) continue;
    if (region.file_offset == 0 && bytes.starts_with(ELFMAG)) header_address = region.start;
  }
  if (!header_address) return {};
  const bool is_narrow = is_32_bit(image);
  (is_narrow ? restore_dynamic_pointers<Elf32_Dyn> : restore_dynamic_pointers<Elf64_Dyn>)(image, *header_address);
  const bool is_whole = is_narrow ? drop_section_headers<Elf32_Ehdr>(image) : drop_section_headers<Elf64_Ehdr>(image);
  return is_whole ? std::move(image) : Descriptor();
}

Descriptor copy_vdso(Pid pid, const MemoryRegion& region) {
  const Descriptor memory(open(proc_path(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  if (!memory) return {};
  const std::string bytes = read_at(memory, region.start, region.end - region.start);
  Descriptor image = memory_file();
  // The process may have begun another program by now.
  return bytes.starts_with(ELFMAG) && write_all(image.get(), bytes) ? std::move(image) : Descriptor();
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
