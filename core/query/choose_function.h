#pragma once

#include <string>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// The one function of the source that a typed name means: its own code, its clones and its inlined copies; its own code
// comes first. If the name could mean several, it throws an Error that lists what to type for each.
std::vector<FunctionId> choose_function(const Selection& selection, const std::string& typed);

// The same for a function that has samples.
std::vector<FunctionId> with_other_copies(const Selection& selection, FunctionId function);

// The first row of the hotspots that stands for code, as [unseen] does not. Throws Error if there is none.
FunctionId hottest_function(const Selection& selection);

}  // namespace prof
