#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "symbolize/debug_info/symbol_table.h"
#include "symbolize/image/pe_image.h"

// The names that a PE file has besides debug information. None of them comes with a size.
namespace prof {

using SymbolEntries = std::vector<SymbolTable::Entry>;

SymbolEntries coff_symbols(const PeImage& image);
SymbolEntries export_symbols(const PeImage& image);

// Gives each name only the code that is surely its own: its entries in .pdata or .eh_frame or, if it has none, the code
// that can be reached from its start. Import stubs and the thunks of an incremental link are marked as such.
SymbolEntries bounded_by_code(SymbolEntries names, const PeImage& image);

// Without the binary: each name runs to the next name or the next of `bounds`.
SymbolEntries bounded_by_next(SymbolEntries names, std::vector<std::uint64_t> bounds);

// A label such as "foo.dll+0x1000..0x1040" for each stretch of code that has neither a name nor a .pdata entry.
// 32-bit code gets none, as such a stretch can be all its functions; the unwinder tells those apart.
SymbolEntries gap_labels(const SymbolEntries& named, const PeImage& image, std::string_view module_name);

}  // namespace prof
