#include "core/record/perf/counter_sum.h"

#include <algorithm>
#include <cmath>

namespace prof {

void CounterSum::add(std::span<const CounterReading> readings, const CounterReading& clock) {
  for (const CounterReading& reading : readings) {
    sum_.value += reading.value;
    sum_.running_ns += reading.running_ns;
    sum_.lost_samples += reading.lost_samples;
  }
  sum_.enabled_ns += clock.running_ns;
}

void CounterSum::describe(Metric& metric, bool can_be_multiplexed, std::int64_t missed) const {
  // The counters are read one after another, so their times never agree exactly.
  constexpr double all_the_time = 0.99;
  const double share =
      sum_.enabled_ns > 0 ? static_cast<double>(sum_.running_ns) / static_cast<double>(sum_.enabled_ns) : 1;
  metric.counted_share = can_be_multiplexed && share < all_the_time ? share : 1;
  metric.scale = metric.counted_share > 0 ? std::min(1 / metric.counted_share, largest_event_scale) : 1;
  metric.counted = std::llround(static_cast<double>(sum_.value + missed) * metric.scale);
  metric.throttled = std::llround(static_cast<double>(missed) * metric.scale);
}

}  // namespace prof
