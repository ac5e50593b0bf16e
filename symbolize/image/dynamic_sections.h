#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "symbolize/image/elf_image.h"

// What the dynamic loader reads of an ELF file, which needs no section headers.
namespace prof {

// The first value of each tag in PT_DYNAMIC.
std::map<std::int64_t, std::uint64_t> dynamic_tags(const ElfImage& image);

// .dynsym, .dynstr and .gnu.version, as those tags give them.
std::vector<ElfImage::Section> dynamic_sections(const ElfImage& image);

}  // namespace prof
