#pragma once

#include <cstdint>

#include "core/base/clock.h"

namespace prof {

// Relates the CPU's time-stamp counter, which stubs read, to Clock. It assumes that the counter runs at one rate, and
// agrees between CPUs.
class TickClock {
 public:
  // It takes a few milliseconds.
  TickClock();

  static std::uint64_t ticks_now() { return __builtin_ia32_rdtsc(); }
  // Whether the CPU promises what is assumed. A virtual machine may keep to it without saying so.
  static bool is_steady();

  double ns_per_tick() const { return ns_per_tick_; }
  // It is exact to about a microsecond for recent ticks, as it keeps comparing the two clocks.
  TimePoint time_of(std::uint64_t ticks);

 private:
  struct Reading {
    std::uint64_t ticks = 0;
    TimePoint time;
  };

  static Reading read_both();
  void compare_again();

  Reading first_;
  Reading last_;
  double ns_per_tick_ = 0;
};

}  // namespace prof
