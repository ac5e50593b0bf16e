#pragma once

#include <memory>

#include "core/record/event_queue.h"
#include "core/record/polling/polled_target.h"

namespace prof::platform {

// Linux's processes for the polling sampler, for where perf events are forbidden. They are read through /proc, and
// stopped with ptrace. Throws Error if the kernel lacks what that needs.
std::unique_ptr<PolledTarget> make_ptrace_target(bool asks_runtimes, EventQueue& events);

}  // namespace prof::platform
