#pragma once

#include <string>
#include <vector>

#include "core/base/clock.h"
#include "symbolize/unwind/stepper_table.h"

namespace prof {

// Opens a Windows process's GeneratedCode. Its stepper also names each frame: after its .NET method, or else as [jit].
// It waits for lookups, which only delays the unwinding. `symbol_paths` are for assemblies' PDBs.
ModuleOpener generated_code_opener(std::vector<std::string> symbol_paths, const TimeSource& time);

}  // namespace prof
