#pragma once

#include <algorithm>
#include <atomic>

#include "core/base/clock.h"

namespace prof::test {

// Time that passes only when the test, or the code under test, asks for that. Any thread may read it.
class ManualTime final : public TimeSource {
 public:
  TimePoint now() const override { return now_; }
  void sleep_until(TimePoint time) override { now_ = std::max(now(), time); }
  void pass(Nanoseconds length) { sleep_until(now() + length); }

 private:
  // Not zero, which the code under test may take for "never".
  std::atomic<TimePoint> now_ = TimePoint(std::chrono::hours(1));
};

}  // namespace prof::test
