#include "core/record/polling/tick_governor.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace prof {
namespace {

constexpr int periods_per_stop = 5;
constexpr std::int64_t stops_in_average = 64;
// A stop during which prof itself lost the CPU can be a hundred times the usual, and says nothing of the next.
constexpr int outlier_factor = 4;
// Nor does one that waited for a CPU, however many of those there are.
constexpr int spread_of_usual_stops = 10;
constexpr double noticeable_stretch = 1.1;

}  // namespace

void TickGovernor::add_stop(Nanoseconds length) {
  shortest_stop_ = std::min(shortest_stop_, length);
  if (stops_ == 0 && is_unusually_long(length)) return;  // with nothing to average it with, it would set the period
  length = std::min(length, longest_usual_stop());
  if (stops_ > 0) length = std::min(length, outlier_factor * usual_stop_);
  usual_stop_ += (length - usual_stop_) / std::min(++stops_, stops_in_average);
  usual_stop_ = std::min(usual_stop_, longest_usual_stop());
}

Nanoseconds TickGovernor::longest_usual_stop() const { return spread_of_usual_stops * shortest_stop_; }

Nanoseconds TickGovernor::period() const { return std::max(asked_, periods_per_stop * usual_stop_); }

// Steps of the golden ratio spread evenly over the range, and never repeat.
Nanoseconds TickGovernor::next_jitter() {
  jitter_phase_ = std::fmod(jitter_phase_ + std::numbers::phi, 1.0);
  return std::chrono::duration_cast<Nanoseconds>((periods_per_stop - 1) * usual_stop_ * (2 * jitter_phase_ - 1));
}

bool TickGovernor::has_lowered_rate() const {
  return stops_ >= stops_in_average && period() > asked_ * noticeable_stretch;
}

}  // namespace prof
