#include "core/record/sampling_loop.h"

#include <algorithm>

namespace prof {

void run_sampler(Sampler& sampler, EventQueue& events, Clock::time_point start, const Schedule& schedule,
                 Controls& controls) {
  constexpr std::chrono::milliseconds round{10};
  constexpr auto never = Clock::time_point::max();
  Clock::time_point resume_at = schedule.delay ? start + *schedule.delay : never;
  const Clock::time_point end =
      schedule.duration ? start + schedule.delay.value_or(Nanoseconds{}) + *schedule.duration : never;

  bool paused = controls.paused;
  sampler.set_paused(paused);
  Nanoseconds paused_for{};
  for (Clock::time_point now = start; now < end && !controls.stop && schedule.keep_going();) {
    if (now >= resume_at) {
      resume_at = never;
      controls.paused = false;
    }
    if (paused != controls.paused) {
      paused = !paused;
      sampler.set_paused(paused);
    }
    sampler.advance(std::min({now + round, resume_at, end}));
    const Clock::time_point before = std::exchange(now, Clock::now());
    if (paused) events.push({now, PausedFor{paused_for += now - before}});
  }
  const Clock::time_point stopped = Clock::now();
  sampler.stop();
  if (schedule.on_end) schedule.on_end();
  events.push({stopped, PausedFor{paused_for}});
}

}  // namespace prof
