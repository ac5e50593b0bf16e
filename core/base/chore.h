#pragma once

#include <algorithm>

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
  };

  explicit Chore(Pace pace) : pace_(pace) {}

  TimePoint due() const { return due_; }
  bool is_due(TimePoint now) const { return now >= due_; }

  void done(TimePoint started, TimePoint ended) {
    const auto affordable = std::chrono::duration_cast<Nanoseconds>((ended - started) / pace_.max_share);
    due_ = started + std::max(pace_.shortest, std::min(affordable, pace_.longest));
  }

 private:
  Pace pace_;
  TimePoint due_;
};

}  // namespace prof
