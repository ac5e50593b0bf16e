#pragma once

#include <memory>

#include "core/calls/prober.h"
#include "core/record/event_queue.h"

namespace prof::platform {

// Throws Error, saying what is needed, if this user or system cannot have probes of that kind.
std::unique_ptr<Prober> make_prober(bool times_calls, EventQueue& events);

}  // namespace prof::platform
