#pragma once

#include <cstdint>

// For formats that count in whole sampling periods. A sample can be worth any part or multiple of one.
// Values and periods are in one unit, such as nanoseconds.
namespace prof {

inline std::int64_t nearest_periods(std::int64_t value, std::int64_t period) { return (value + period / 2) / period; }

// Rounds a series of values, carrying each remainder on to the next. Any run of them then adds up to within a period.
class PeriodCounter {
 public:
  explicit PeriodCounter(std::int64_t period) : period_(period), carried_(period / 2) {}

  std::int64_t count(std::int64_t value) {
    carried_ += value;
    const std::int64_t periods = carried_ / period_;
    carried_ %= period_;
    return periods;
  }

 private:
  std::int64_t period_;
  std::int64_t carried_;
};

}  // namespace prof
