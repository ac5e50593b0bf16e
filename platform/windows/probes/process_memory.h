#pragma once

#include <memory>

#include "core/calls/target_memory.h"
#include "platform/windows/processes/suspension.h"

namespace prof::platform {

// Throws Error if the process cannot be opened for writing. The suspender must outlive the result.
std::unique_ptr<TargetMemory> open_process_memory(Pid pid, Suspender& suspender);

}  // namespace prof::platform
