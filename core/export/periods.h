#pragma once

#include <cstdint>

#include "core/base/clock.h"

// For formats that count in whole sampling periods. A sample can be worth any part or multiple of one.
namespace prof {

inline std::uint64_t nearest_periods(Nanoseconds time, Nanoseconds period) { return (time + period / 2) / period; }

// Rounds a series of times, carrying each remainder on to the next. Any run of them then adds up to within a period.
class PeriodCounter {
 public:
  explicit PeriodCounter(Nanoseconds period) : period_(period), carried_(period / 2) {}

  std::uint64_t count(Nanoseconds time) {
    carried_ += time;
    const std::int64_t periods = carried_ / period_;
    carried_ %= period_;
    return periods;
  }

 private:
  Nanoseconds period_;
  Nanoseconds carried_;
};

}  // namespace prof
