#pragma once

#include <string_view>
#include <vector>

#include "symbolize/debug_info/symbol_table.h"

namespace prof {

// The functions in /proc/kallsyms: "ADDRESS TYPE NAME [MODULE]" on each line. It gives no sizes, so a symbol runs to
// the next. A line that makes no sense is skipped.
std::vector<SymbolTable::Entry> kernel_symbols(std::string_view list);

}  // namespace prof
