#pragma once

#include <algorithm>
#include <array>

#include "core/base/clock.h"

namespace prof {

// Says when to repeat a piece of work whose cost is not known in advance, such as listing a process's threads.
// It is due every `shortest`, unless that would take more than `max_share` of the time. It is never put off for more
// than `longest`. Intervals run from one start to the next, and a new chore is due at once.
class Chore {
 public:
  struct Pace {
    Nanoseconds shortest{};
    double max_share = 1;
    Nanoseconds longest = Nanoseconds::max();
    // For work that is much the same each time, so that a slow run only means that prof was held up. Its cost is then
    // the least of the last few runs. Otherwise a delay of 5 ms could put the next run off by a quarter of a second.
    bool has_steady_cost = false;
  };

  explicit Chore(Pace pace) : pace_(pace) {}

  TimePoint due() const { return due_; }
  bool is_due(TimePoint now) const { return now >= due_; }

  void done(TimePoint started, TimePoint ended) {
    std::shift_right(costs_.begin(), costs_.end(), 1);
    costs_.front() = ended - started;
    const Nanoseconds cost = pace_.has_steady_cost ? std::ranges::min(costs_) : costs_.front();
    const auto affordable = std::chrono::duration_cast<Nanoseconds>(cost / pace_.max_share);
    due_ = started + std::max(pace_.shortest, std::min(affordable, pace_.longest));
  }

 private:
  Pace pace_;
  TimePoint due_;
  std::array<Nanoseconds, 4> costs_{};  // the latest first
};

}  // namespace prof
