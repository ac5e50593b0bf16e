#include "core/record/polling/tick_governor.h"

#include <algorithm>

namespace prof {
namespace {

constexpr int periods_per_stop = 5;
constexpr std::int64_t stops_in_average = 64;
// A stop during which prof itself lost the CPU can be a hundred times the usual, and says nothing of the next.
constexpr int outlier_factor = 4;
constexpr double noticeable_stretch = 1.1;

}  // namespace

void TickGovernor::add_stop(Nanoseconds length) {
  if (stops_ > 0) length = std::min(length, outlier_factor * usual_stop_);
  usual_stop_ += (length - usual_stop_) / std::min(++stops_, stops_in_average);
}

Nanoseconds TickGovernor::period() const { return std::max(asked_, periods_per_stop * usual_stop_); }

bool TickGovernor::has_lowered_rate() const {
  return stops_ >= stops_in_average && period() > asked_ * noticeable_stretch;
}

}  // namespace prof
