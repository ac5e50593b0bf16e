#pragma once

#include <cstdint>
#include <span>

#include "core/profile/metric.h"

namespace prof {

// What read() gives for an event that was opened with PERF_FORMAT_TOTAL_TIME_ENABLED and _RUNNING. It includes the
// threads that inherited the event.
struct CounterReading {
  std::uint64_t value = 0;
  std::uint64_t enabled_ns = 0;
  std::uint64_t running_ns = 0;
  std::uint64_t lost_samples = 0;  // with PERF_FORMAT_LOST, from Linux 6.0
};

// Adds up one event's counters. If there are more events than the CPU has counters, the kernel multiplexes them: they
// take turns, and each misses what happens in the others' turns. Its count and its samples are then scaled up.
class CounterSum {
 public:
  // The readings are of one thread on each CPU, or a single one of a whole CPU. Their own enabled times cannot tell how
  // long they should have run: one CPU's includes some of the thread's time on the others, but not all. So `clock` is
  // of an event that follows the same threads on every CPU, and needs no counter.
  void add(std::span<const CounterReading> readings, const CounterReading& clock);

  // Fills in the total and the scale. `missed` is what throttling kept from the counters, by estimate.
  void describe(Metric& metric, bool can_be_multiplexed, std::int64_t missed) const;
  std::uint64_t lost_samples() const { return sum_.lost_samples; }

 private:
  CounterReading sum_;
};

}  // namespace prof
