#pragma once

#include "core/record/symbolizer.h"
#include "symbolize/locate/module_names.h"

namespace prof {

// These read debug files in the calling process, which a corrupt one can crash: see cli::ChildSymbolizer.
// With a null fetcher, no server is asked.
ModuleNames find_names(const SymbolRequest& request, Fetcher* fetcher = nullptr);
ModuleSymbols resolve_symbols(const SymbolRequest& request, Fetcher* fetcher = nullptr);

}  // namespace prof
