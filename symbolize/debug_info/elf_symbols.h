#pragma once

#include <vector>

#include "symbolize/debug_info/symbol_table.h"
#include "symbolize/image/elf_image.h"

namespace prof {

enum class ElfTable { Static, Dynamic };  // .symtab, .dynsym

// The code symbols of one table. In .symtab, one with no size runs to the next; in .dynsym the next may be far away,
// so it names nothing. The binary, which has the code if the image is a debug file, tells local labels from functions.
std::vector<SymbolTable::Entry> elf_symbols(const ElfImage& image, ElfTable table, const Image* binary = nullptr);

// A name such as "memcpy@plt" for each stub that jumps to an imported function.
std::vector<SymbolTable::Entry> plt_symbols(const ElfImage& image);

}  // namespace prof
