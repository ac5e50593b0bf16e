#pragma once

#include <cstdint>

#include "core/base/clock.h"

namespace prof {

// Stretches the time between ticks so that no thread is stopped for more than a fifth of its time.
class TickGovernor {
 public:
  explicit TickGovernor(Nanoseconds asked) : asked_(asked) {}

  void add_stop(Nanoseconds length);
  Nanoseconds period() const;
  // Whether enough stops have shown that the rate asked for cannot be kept.
  bool has_lowered_rate() const;

 private:
  Nanoseconds asked_;
  Nanoseconds usual_stop_{};  // a moving average
  std::int64_t stops_ = 0;
};

}  // namespace prof
