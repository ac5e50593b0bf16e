#pragma once

#include <memory>
#include <string>

#include "symbolize/debug_info/name_source.h"

namespace prof {

// The functions in /proc/kallsyms: "ADDRESS TYPE NAME [MODULE]" on each line. It gives no sizes, so a symbol runs to
// the next. A line that makes no sense is skipped. Null if no line has an address.
std::unique_ptr<NameSource> read_kernel_symbols(std::string list);

}  // namespace prof
