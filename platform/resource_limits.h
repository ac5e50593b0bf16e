#pragma once

#include <string>

#include "core/base/resource_limits.h"

namespace prof::platform {

// On Linux, those of prof's cgroup and its ancestors, from the files under that root.
ResourceLimits resource_limits(const std::string& root = "");

// If memory runs out, the system is to end prof and its helpers rather than a target. A command that is launched after
// this would inherit it.
void offer_to_oom_killer();

}  // namespace prof::platform
