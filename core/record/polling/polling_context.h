#pragma once

#include "core/record/event_queue.h"
#include "core/record/family_clock.h"
#include "core/record/polling/polled_target.h"
#include "core/record/polling/tick_governor.h"

namespace prof {

// What every process and thread of one polling sampler shares.
struct PollingContext {
  const PollingTraits& traits;
  const TimeSource& time;
  EventQueue& events;
  TickGovernor governor;
  bool samples_waits = false;
  bool is_paused = false;
  MakeInterpreterReader make_interpreter_reader;  // may be empty
  int found_running = 0;                          // threads, at this tick

  // Whether a blocked thread must be stopped to learn where it waits.
  bool sees_waits_by_stops() const { return samples_waits && !traits.reads_blocked_stacks; }
};

}  // namespace prof
