#pragma once

#include "core/record/family_clock.h"

namespace prof::platform {

// See FamilyClock::Read.
std::optional<ProcessTimes> read_process_times(Pid pid);

// Adds a process that is being attached to, and the children that it already has as outsiders.
void add_attached(FamilyClock& family, Pid pid);

}  // namespace prof::platform
