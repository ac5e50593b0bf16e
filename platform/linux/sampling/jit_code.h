#pragma once

#include <memory>

#include "core/profile/ids.h"
#include "core/record/module_source.h"

namespace prof::platform {

// Stands for all the code that a process makes at run time. Its readable path is the process's /tmp/perf-PID.map, once
// there is one that is newer than the process and belongs to its user or to root.
std::shared_ptr<ModuleSource> make_jit_source(Pid pid);

}  // namespace prof::platform
