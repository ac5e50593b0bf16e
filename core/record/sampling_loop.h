#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "core/record/event_queue.h"
#include "core/record/sampler.h"

namespace prof {

// What the user can change during a recording, from any thread.
struct Controls {
  std::atomic<bool> stop = false;
  std::atomic<bool> paused = false;
};

struct Schedule {
  std::optional<Nanoseconds> delay;     // the recording starts paused, and resumes after this
  std::optional<Nanoseconds> duration;  // counted from the end of the delay
  // Called between rounds of sampling. It may attach to more processes, and says whether any target is left.
  std::function<bool()> keep_going;
  // Called once sampling has stopped, to push whatever else the recording should have.
  std::function<void()> on_end;
};

// Drives a sampler that has started, and stops it when the schedule or the controls say so.
void run_sampler(Sampler& sampler, EventQueue& events, Clock::time_point start, const Schedule& schedule,
                 Controls& controls);

}  // namespace prof
