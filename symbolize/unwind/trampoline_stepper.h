#pragma once

#include "symbolize/unwind/stepper_table.h"

namespace prof {

// Opens a Linux process's generated code. Its stepper follows frame pointers, except in the trampolines of
// `python -X perf`, which keep none. It knows those by their lines in the perf map, which Python writes before it runs
// one.
ModuleOpener trampoline_opener();

}  // namespace prof
