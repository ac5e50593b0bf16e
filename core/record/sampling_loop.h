#pragma once

#include <functional>
#include <optional>

#include "core/record/event_queue.h"
#include "core/record/sampler.h"
#include "core/record/user_input.h"

namespace prof {

struct Schedule {
  std::optional<Nanoseconds> delay;     // the recording starts paused, and resumes after this
  std::optional<Nanoseconds> duration;  // counted from the end of the delay
  // Or from the time that this gives, if that is later. It is asked again in each round.
  std::function<std::optional<TimePoint>()> later_start;
  // The longest that the user's requests, and the search for new targets, wait for their turn.
  Nanoseconds round = std::chrono::milliseconds(10);
};

// Drives a sampler in rounds of a few milliseconds, pausing and resuming it as the schedule and the user say.
class SamplingLoop {
 public:
  SamplingLoop(Sampler& sampler, EventQueue& events, UserInput& user, const TimeSource& time)
      : sampler_(sampler), events_(events), user_(user), time_(time) {}

  // `keep_going` is called before each round. It may attach to more processes, and says whether any target is left.
  // The sampler has been stopped when this returns, and also when it throws.
  void run(TimePoint start, const Schedule& schedule, const std::function<bool()>& keep_going);

 private:
  void sample(TimePoint start, const Schedule& schedule, const std::function<bool()>& keep_going);

  Sampler& sampler_;
  EventQueue& events_;
  UserInput& user_;
  const TimeSource& time_;
  Nanoseconds paused_for_{};
};

}  // namespace prof
