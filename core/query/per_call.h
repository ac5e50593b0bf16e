#pragma once

#include <cstdint>
#include <string>

#include "core/query/hotspots.h"
#include "core/query/selection.h"

// Time for each counted call. Only the time in which calls were being counted is divided by them.
namespace prof {

Table<FunctionId, Times> times_while_counted(const Selection& selection);

// For `diff --per`. The cost of a call is the time under it, so this keeps only the samples that pass through the
// function. A filter that names functions already is left as it is: their time is then divided by this function's
// calls.
Filter filter_per_call(Filter filter, const std::string& function);

// The counted calls to all the functions that the typed name means. Throws Error if it means none, or if they have no
// counted calls; `recording` names the file in that error.
std::uint64_t counted_calls_to(const std::string& function, const Selection& selection, const std::string& recording);

}  // namespace prof
