#pragma once

#include <string>
#include <vector>

#include "symbolize/unwind/stepper_table.h"

namespace prof {

// Opens 32-bit PE modules, which have no .pdata. Their stepper follows MinGW's .eh_frame, or the frame data of a PDB on
// this machine together with the code, or else the code alone. The paths are where else to look for the PDB. It keeps
// no file open.
ModuleOpener pe32_opener(std::vector<std::string> symbol_paths = {});

}  // namespace prof
