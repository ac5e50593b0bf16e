#pragma once

#include <memory>

#include "core/record/event_queue.h"
#include "core/record/sampler.h"

namespace prof::platform {

// A sampler with no target yet. Throws Error if the system allows none.
SamplingBackend make_sampler(const SamplerOptions& options, EventQueue& events);

// It pushes only notes.
std::unique_ptr<Launcher> make_launcher(EventQueue& events);

}  // namespace prof::platform
