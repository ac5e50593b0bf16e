#pragma once

#include <vector>

#include "core/query/grouping.h"

namespace prof {

struct Hotspot {
  CodeGroup code;
  TaskGroup task;
  Times times;
};

// A row for each group that is on a kept stack, by falling Self plus External, then Total.
std::vector<Hotspot> hotspots(const Selection& selection, GroupKeys keys = by_function);

// Appends a row of zeros for each function of the shown modules that has none.
void add_unsampled_functions(const Selection& selection, std::vector<Hotspot>& rows);

// The times of each function, whether it was sampled or not.
Table<FunctionId, Times> times_by_function(const Selection& selection);

}  // namespace prof
