#include "core/base/clock.h"

#include <thread>

namespace prof {
namespace {

class RealTime final : public TimeSource {
 public:
  TimePoint now() const override { return Clock::now(); }
  void sleep_until(TimePoint time) override { std::this_thread::sleep_until(time); }
};

}  // namespace

TimeSource& real_time() {
  static RealTime time;
  return time;
}

}  // namespace prof
