#pragma once

#include <vector>

#include "symbolize/debug_info/symbol_table.h"
#include "symbolize/image/image.h"

namespace prof {

// An assembler makes a symbol of every label, and nothing in the symbol says whether it starts a function. This removes
// those entries that `may_be_local_label` which are spelt as one, or which the code before them runs or branches into.
// Without the binary, only the spelling counts. The rest come out in the order of their addresses.
void drop_local_labels(std::vector<SymbolTable::Entry>& entries, const Image* binary);

}  // namespace prof
