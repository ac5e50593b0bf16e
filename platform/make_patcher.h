#pragma once

#include <memory>

#include "core/calls/patching/patcher.h"
#include "core/record/event_queue.h"

namespace prof::platform {

// It measures the stubs' costs on prof itself first. Throws Error if it cannot.
std::unique_ptr<Prober> make_patcher(Patcher::System system, TickClock clock, bool times_calls, EventQueue& events);

}  // namespace prof::platform
