#pragma once

#include <memory>
#include <vector>

#include "core/record/event_queue.h"
#include "core/record/sampler.h"

namespace prof::platform {

// A sampler with no target yet. Throws Error if the system allows none.
SamplingBackend make_sampler(const SamplerOptions& options, EventQueue& events);

// One for each of the system's samplers.
std::vector<SamplerOptions::Method> sampling_methods();

// It pushes only notes.
// With `will_terminate`, prof keeps hold of the command's orphans, where that changes who their parent is.
std::unique_ptr<Launcher> make_launcher(EventQueue& events, bool will_terminate = false);

}  // namespace prof::platform
