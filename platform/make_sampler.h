#pragma once

#include <memory>

#include "core/record/event_queue.h"
#include "core/record/sampler.h"

namespace prof::platform {

// A sampler with no target yet. Throws Error if the system allows none.
std::unique_ptr<Sampler> make_sampler(const SamplerOptions& options, EventQueue& events);

}  // namespace prof::platform
