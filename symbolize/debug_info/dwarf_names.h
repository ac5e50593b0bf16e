#pragma once

#include <memory>

#include "symbolize/debug_info/name_source.h"
#include "symbolize/debug_info/symbol_table.h"
#include "symbolize/image/image.h"

namespace prof {

// The DWARF 2 to 5 of an ELF or PE file, read one compile unit at a time as addresses need it; null if there is none.
// `symbols` is the same module's symbol table, which has the parameters that GCC leaves out of the names of static
// C++ functions, and the names of assembly code that has lines but no functions.
std::unique_ptr<NameSource> read_dwarf(std::shared_ptr<const Image> image, std::shared_ptr<const SymbolTable> symbols);

}  // namespace prof
