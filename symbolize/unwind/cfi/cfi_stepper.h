#pragma once

#include "symbolize/unwind/stepper_table.h"

namespace prof {

// Opens ELF modules. Their stepper follows the call frame information (CFI) of .eh_frame or .debug_frame, as one
// small cached rule for each address. libunwind takes the rare frame that no rule expresses, and code that has no CFI
// is analysed, or else followed by its frame pointer. An opener and its copies serve one walker.
// The paths are where else to look for debug files.
ModuleOpener cfi_opener(std::vector<std::string> symbol_paths = {});

}  // namespace prof
