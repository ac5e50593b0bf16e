#pragma once

#include <string_view>
#include <vector>

#include "symbolize/debug_info/symbol_table.h"

// Names from the text lists that the kernel and JIT runtimes publish. A line that makes no sense is skipped.
namespace prof {

// /proc/kallsyms: "ADDRESS TYPE NAME [MODULE]". A symbol runs to the next.
std::vector<SymbolTable::Entry> kernel_symbols(std::string_view list);

// perf-PID.map: "START SIZE NAME", in hex. Code is replaced as a program runs, so a later line wins over earlier ones.
std::vector<SymbolTable::Entry> jit_symbols(std::string_view list);

}  // namespace prof
