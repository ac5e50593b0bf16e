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
  Nanoseconds usual_stop() const { return usual_stop_; }
  // How much earlier or later than its period says the next tick is to come; zero on average. A stop holds back a
  // thread that wakes during it. With even ticks, all those bursts would be sampled at the same point, one period in.
  Nanoseconds next_jitter();
  // Whether a stop took so long that the thread must have been waiting for a CPU.
  bool is_unusually_long(Nanoseconds length) const { return length > longest_usual_stop(); }
  // Whether enough stops have shown that the rate asked for cannot be kept.
  bool has_lowered_rate() const;

 private:
  Nanoseconds longest_usual_stop() const;

  Nanoseconds asked_;
  Nanoseconds shortest_stop_ = std::chrono::milliseconds(2);  // no system needs more for its quickest
  Nanoseconds usual_stop_{};                                  // a moving average
  std::int64_t stops_ = 0;
  double jitter_phase_ = 0;
};

}  // namespace prof
