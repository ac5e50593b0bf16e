#pragma once

#include <string>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// The one function of the source that a typed name means: its own code, its clones and its inlined copies; its own code
// comes first. If the name could mean several, it throws an Error that lists what to type for each.
std::vector<FunctionId> choose_function(const Selection& selection, const std::string& typed);

}  // namespace prof
