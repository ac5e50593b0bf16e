#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "core/record/polling/stop_verdict.h"

namespace prof {

// Gives out one thread's CPU time among its samples, so that a late tick or a lowered rate skews nothing.
// It assumes that the thread's CPU clock is right in the long run. A thread that keeps time with Windows' clock
// interrupt breaks that: it is then charged all of each step, or none.
class SampleWeigher {
 public:
  struct Weights {
    std::vector<std::pair<TimePoint, Nanoseconds>> samples;
    Nanoseconds unseen{};  // time that it ran, although no sample found it running
  };

  // Only what the clock gains from `baseline` on is given out.
  explicit SampleWeigher(Nanoseconds baseline) : clock_(baseline), given_out_(baseline) {}

  // For a clock that is exact at a stop: the sample takes all that the clock has gained since the last one.
  Nanoseconds weigh_now(Nanoseconds clock);

  // The rest is for a clock that moves in steps. Samples wait for the next step, and then share it.
  void observe(Nanoseconds clock);
  void add_sample(TimePoint time, CpuUse use);
  // If anything can be settled now: the weights of all the samples since the last time. Those left out have none.
  std::optional<Weights> settle(TimePoint now);
  // Before a pause, and at the thread's end.
  Weights settle_for_good();

 private:
  struct Pending {
    TimePoint time;
    CpuUse use{};
  };

  Weights share_out(Nanoseconds most_carried_over);

  Nanoseconds clock_;
  Nanoseconds given_out_;  // the reading up to which the clock's time has been given to samples, or called unseen
  bool has_stepped_ = false;
  std::vector<Pending> pending_;
};

}  // namespace prof
