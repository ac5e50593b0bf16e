#pragma once

#include <functional>

#include "core/profile/interner.h"
#include "core/record/event.h"

namespace prof {

// Adds what one placing of probes counted to a profile, whose times count from `start`. `bind` gives the frame of a
// return address in the process.
void add_counted_calls(Profile& profile, Interner& interner, const CallsCounted& counted, CallCounts::Interval interval,
                       TimePoint start, const std::function<Frame(std::uint64_t)>& bind);

// Cuts the functions' lists of slowest calls down to about what SlowestCalls has room for.
void limit_slowest_calls(std::vector<ProbedFunction>& functions);

}  // namespace prof
