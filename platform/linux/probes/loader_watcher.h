#pragma once

#include <memory>

#include "platform/probe_tools.h"

namespace prof::platform {

// Holds processes by LoaderHooks. A thread is traced only from just before its exec until the new program's loader has
// been hooked, which takes about a millisecond.
std::unique_ptr<LoadWatcher> watch_loaders(PlanExportHooks plan, const TickClock& clock, EventQueue& events);

}  // namespace prof::platform
