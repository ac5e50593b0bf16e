#pragma once

#include <utility>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// The External time that was spent in the kernel, by the stand-in for its kind, largest first.
std::vector<std::pair<FunctionId, Nanoseconds>> external_kernel_time(const Selection& selection);

}  // namespace prof
