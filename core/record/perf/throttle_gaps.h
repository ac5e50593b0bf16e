#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/base/clock.h"

namespace prof {

// Makes up for the throttling of one thread's event on one CPU. When samples come too fast, the kernel stops the
// counter until its next clock tick. That happens just where the event is most frequent, so scaling the whole recording
// would not do. The event is taken to have gone on at the rate of its last sample, and the next sample carries what was
// missed.
class ThrottleGaps {
 public:
  void throttled(TimePoint time) { throttled_at_ = time; }

  // Returns the number of events that were missed.
  std::int64_t unthrottled(TimePoint time, Nanoseconds tick) {
    const Nanoseconds gap = std::max<Nanoseconds>(time - throttled_at_.value_or(time), {});
    // After a longer gap, the thread had left the CPU, and nothing tells for how much of the gap it ran.
    const bool ran_throughout = gap <= tick + tick / 10;
    const std::int64_t missed = ran_throughout ? std::llround(to_seconds(gap) * events_per_second_) : 0;
    throttled_at_.reset();
    last_start_ = time;
    uncarried_ += missed;
    return missed;
  }

  // The weight of a sample that ends a period of so many events.
  std::int64_t weigh(TimePoint time, std::int64_t period) {
    constexpr double highest_rate = 1e11;  // far beyond any CPU's instructions
    if (last_start_ && time > *last_start_)
      events_per_second_ = std::min(static_cast<double>(period) / to_seconds(time - *last_start_), highest_rate);
    last_start_ = time;
    return period + std::exchange(uncarried_, 0);
  }

 private:
  std::optional<TimePoint> last_start_;  // of a period
  std::optional<TimePoint> throttled_at_;
  double events_per_second_ = 0;
  std::int64_t uncarried_ = 0;
};

}  // namespace prof
