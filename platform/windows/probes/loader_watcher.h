#pragma once

#include <memory>

#include "core/calls/load_watcher.h"
#include "core/calls/patching/tick_clock.h"
#include "core/record/event_queue.h"
#include "platform/windows/processes/suspension.h"

namespace prof::platform {

// Holds processes by LoaderHooks. It is not their debugger, so their exceptions and handles behave as they do alone.
std::unique_ptr<LoadWatcher> watch_loaders(std::shared_ptr<Suspender> suspender, const TickClock& clock,
                                           EventQueue& events);

}  // namespace prof::platform
