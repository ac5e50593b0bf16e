#pragma once

#include "core/base/clock.h"
#include "symbolize/unwind/stepper_table.h"

namespace prof {

// Opens a Linux process's generated code. Its stepper uses a jitdump's unwind data where there is any, and otherwise
// frame pointers. The trampolines of `python -X perf` keep none, and are known by their names.
ModuleOpener jit_opener(const TimeSource& time);

}  // namespace prof
