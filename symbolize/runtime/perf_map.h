#pragma once

#include <string_view>
#include <vector>

#include "symbolize/debug_info/symbol_table.h"

namespace prof {

// The functions in a perf map, the perf-PID.map in which a JIT runtime lists its code: "START SIZE NAME" on each line,
// with the numbers in hex. A runtime reuses the memory of code that it has dropped, so where lines overlap the later
// one wins. A line that makes no sense is skipped.
std::vector<SymbolTable::Entry> jit_symbols(std::string_view perf_map);

}  // namespace prof
