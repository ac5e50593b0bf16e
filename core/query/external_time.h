#pragma once

#include <utility>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// The External time, or count of events, that was spent in the kernel, by the stand-in for its kind, largest first.
std::vector<std::pair<FunctionId, std::int64_t>> external_kernel_time(const Selection& selection);

}  // namespace prof
