#pragma once

#include "core/record/symbolizer.h"
#include "symbolize/locate/module_names.h"

namespace prof {

// These read debug files in the calling process, which a corrupt one can crash: see cli::ChildSymbolizer.
ModuleNames find_names(const SymbolRequest& request);
ModuleSymbols resolve_symbols(const SymbolRequest& request);

}  // namespace prof
