#include "core/record/sampling_loop.h"

#include <algorithm>

namespace prof {

void SamplingLoop::run(TimePoint start, const Schedule& schedule, const std::function<bool()>& keep_going) {
  try {
    sample(start, schedule, keep_going);
  } catch (...) {
    // A thread that has been asked to stop would otherwise wait for prof, which may go on to wait for its process.
    sampler_.stop();
    throw;
  }
  const TimePoint stopped = time_.now();
  sampler_.stop();
  events_.push({stopped, PausedFor{paused_for_}});
}

void SamplingLoop::sample(TimePoint start, const Schedule& schedule, const std::function<bool()>& keep_going) {
  constexpr TimePoint never = TimePoint::max();
  TimePoint resume_at = schedule.delay ? start + *schedule.delay : never;
  const auto end = [&] {
    const TimePoint later = schedule.later_start ? schedule.later_start().value_or(start) : start;
    const TimePoint from = std::max<TimePoint>(start + schedule.delay.value_or(Nanoseconds{}), later);
    return schedule.duration ? from + *schedule.duration : never;
  };

  for (TimePoint now = start; now < end();) {
    user_.poll();
    if (user_.wants_stop() || !keep_going()) return;
    if (now >= resume_at) {
      resume_at = never;
      user_.resume();
    }
    const bool is_paused = user_.is_paused();
    sampler_.set_paused(is_paused);
    sampler_.advance(std::min({now + schedule.round, resume_at, end()}));

    const TimePoint round_start = std::exchange(now, time_.now());
    if (!is_paused) continue;
    paused_for_ += now - round_start;
    events_.push({now, PausedFor{paused_for_}});
  }
}

}  // namespace prof
