#pragma once

#include "core/record/polling/polled_target.h"

namespace prof {

// Turns the readings of one thread's clocks into what the thread itself has done. A stop runs on the thread, even on a
// blocked one, so it adds cycles and context switches of its own.
class ThreadMeter {
 public:
  struct Gain {
    CpuTime cpu;  // less the stops' cost, where that is known
    Nanoseconds ready{};
    bool has_run = false;  // for more than the stops explain. A coarse clock can miss a short run
  };

  ThreadMeter(const PollingTraits& traits, const CpuClocks& baseline) : traits_(traits), last_(baseline) {}

  // Since the last reading.
  Gain read(const CpuClocks& clocks);
  void add_stop(Nanoseconds usual_length);
  // After a pause, whose time is not to count.
  void restart(const CpuClocks& baseline) { last_ = baseline; }

  const CpuClocks& last() const { return last_; }
  // All that the system has counted, stops included.
  CpuTime counted() const { return counted_; }

 private:
  const PollingTraits& traits_;
  CpuClocks last_;
  CpuTime counted_;
  std::int64_t stops_ = 0;       // since the last reading
  Nanoseconds most_of_stops_{};  // the most that stops can have cost since a coarse clock last moved
};

}  // namespace prof
