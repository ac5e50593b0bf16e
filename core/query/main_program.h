#pragma once

#include <optional>

#include "core/query/selection.h"

namespace prof {

// The process that has the most of a selection's time. An entry that stands for several processes does not count.
std::optional<ProcessId> busiest_process(const Selection& selection);

// The executable that a process ran. A recording does not mark it, so it is recognised on the process's stacks.
// Nothing if it is on none of them, as when only a plugin's own threads were sampled.
std::optional<ModuleId> main_program(const Profile& profile, ProcessId process);

}  // namespace prof
