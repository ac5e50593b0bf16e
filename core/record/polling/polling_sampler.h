#pragma once

#include <memory>

#include "core/record/event_queue.h"
#include "core/record/polling/polled_target.h"
#include "core/record/sampler.h"

namespace prof {

// Samples a system that cannot do so itself. At each tick of the wall clock it stops every thread that may be running
// for long enough to copy its registers and stack, and SampleWeigher says what each sample is worth. Time in the
// kernel is charged to the code that entered it.
SamplingBackend make_polling_sampler(std::unique_ptr<PolledTarget> target, const SamplerOptions& options,
                                     const TimeSource& time, EventQueue& events);

}  // namespace prof
