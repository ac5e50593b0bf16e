#pragma once

#include <memory>

#include "core/calls/prober.h"
#include "core/record/event_queue.h"

namespace prof::platform {

// Throws Error, saying what is needed, if this user or kernel cannot have uprobes.
std::unique_ptr<Prober> make_uprobe_prober(bool times_calls, EventQueue& events);

}  // namespace prof::platform
