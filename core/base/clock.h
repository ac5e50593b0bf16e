#pragma once

#include <chrono>

namespace prof {

using Nanoseconds = std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;

inline double to_seconds(Nanoseconds time) { return std::chrono::duration<double>(time).count(); }

// The time, for code whose decisions depend on it. Tests pass one that moves only when it is told to.
class TimeSource {
 public:
  virtual ~TimeSource() = default;

  virtual TimePoint now() const = 0;
  // Returns at once if that time has passed.
  virtual void sleep_until(TimePoint time) = 0;
};

// Reads Clock. It has no state, and is safe to use from any thread.
TimeSource& real_time();

}  // namespace prof
