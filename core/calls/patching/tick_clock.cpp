#include "core/calls/patching/tick_clock.h"

#include <cpuid.h>

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

// Windows' clock has steps of 100 ns, so this gives the rate to one part in 50,000.
constexpr Nanoseconds first_baseline = 5ms;
constexpr double longest_extrapolation_ns = 20e6;

}  // namespace

TickClock::TickClock() : first_(read_both()) {
  real_time().sleep_until(first_.time + first_baseline);
  compare_again();
}

bool TickClock::is_steady() {
  constexpr unsigned power_management_leaf = 0x8000'0007;
  constexpr unsigned invariant_counter = 1 << 8;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid(power_management_leaf, &unused, &unused, &unused, &features) != 0 &&
         (features & invariant_counter) != 0;
}

// Of several tries, the one that was interrupted least.
TickClock::Reading TickClock::read_both() {
  constexpr int tries = 8;
  Reading best;
  std::uint64_t shortest = ~std::uint64_t{0};
  for (int count = 0; count < tries; ++count) {
    const std::uint64_t before = ticks_now();
    const TimePoint time = Clock::now();
    const std::uint64_t length = ticks_now() - before;
    if (length >= shortest) continue;
    shortest = length;
    best = {before + length / 2, time};
  }
  return best;
}

void TickClock::compare_again() {
  last_ = read_both();
  ns_per_tick_ = static_cast<double>(Nanoseconds(last_.time - first_.time).count()) /
                 static_cast<double>(last_.ticks - first_.ticks);
}

TimePoint TickClock::time_of(std::uint64_t ticks) {
  const auto since_last = [&] {
    return static_cast<double>(static_cast<std::int64_t>(ticks - last_.ticks)) * ns_per_tick_;
  };
  if (since_last() > longest_extrapolation_ns) compare_again();
  constexpr double limit = 1e18;  // the ticks come from the target
  return last_.time + Nanoseconds(static_cast<std::int64_t>(std::clamp(since_last(), -limit, limit)));
}

}  // namespace prof
