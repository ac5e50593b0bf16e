#pragma once

#include "core/record/event_queue.h"
#include "core/record/sampler.h"

namespace prof::platform {

// Samples with the kernel's perf events, which never stop the target.
// Throws PerfForbidden if this user may have none, and Error for any other refusal.
SamplingBackend make_perf_sampler(const SamplerOptions& options, EventQueue& events);

}  // namespace prof::platform
