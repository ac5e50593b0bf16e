#pragma once

#include <optional>
#include <utility>

#include "core/base/chore.h"

namespace prof {

// Says when to inspect every thread for waiting, and how much time each round stands for.
class WaitRounds {
 public:
  explicit WaitRounds(Nanoseconds sampling_period)
      : chore_({.shortest = std::max(sampling_period, shortest_interval),
                .max_share = 0.1,
                .longest = std::chrono::milliseconds(50)}) {}

  TimePoint due() const { return chore_.due(); }

  // If a round is due, calls inspect(elapsed) with the time since the round before.
  template <class Inspect>
  void run_if_due(const TimeSource& time, const Inspect& inspect) {
    const TimePoint start = time.now();
    if (!chore_.is_due(start)) return;
    inspect(start - std::exchange(last_start_, start).value_or(start));
    chore_.done(start, time.now());
  }

  // The time until the next round is not to count, as during a pause.
  void skip() { last_start_.reset(); }

 private:
  // About 500 rounds a second, but out of step with a target that works to a millisecond timer.
  static constexpr Nanoseconds shortest_interval = std::chrono::microseconds(2003);

  Chore chore_;
  std::optional<TimePoint> last_start_;
};

}  // namespace prof
