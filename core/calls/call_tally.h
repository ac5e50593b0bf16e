#pragma once

#include <functional>

#include "core/profile/interner.h"
#include "core/record/event.h"

namespace prof {

// Adds what one placing of probes counted to a profile. `bind` gives the frame of a return address in the process.
void add_counted_calls(Profile& profile, Interner& interner, const CallsCounted& counted, CallCounts::Interval interval,
                       const std::function<Frame(std::uint64_t)>& bind);

}  // namespace prof
