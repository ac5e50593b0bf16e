#include "core/record/polling/thread_pacer.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds busy_after_work = 50ms;
// A burst of 0.3 ms earns six seconds, which outlasts the gaps between a user's clicks. A timer's wake-up of a few
// microseconds earns next to nothing.
constexpr int watch_time_per_cpu_time = 20'000;
constexpr Nanoseconds longest_watch = 6s;

// An idle thread is read after a sixteenth of the time for which it has been idle, so that the delay in noticing that
// it has woken stays small beside the gap before.
constexpr int idle_interval_divisor = 16;
constexpr Nanoseconds shortest_idle_interval = 4ms;

}  // namespace

ThreadPacer::ThreadPacer(TimePoint now, Attention start, Nanoseconds longest_idle_interval)
    : longest_idle_interval_(longest_idle_interval),
      last_active_(now),
      busy_until_(start == Attention::Busy ? now + busy_after_work : now),
      watched_until_(start == Attention::Watched ? now + longest_watch : now),
      due_(now) {}

void ThreadPacer::saw_work(TimePoint now, Nanoseconds cpu_time) {
  last_active_ = now;
  busy_until_ = now + busy_after_work;
  const Nanoseconds earned = std::min(cpu_time, longest_watch) * watch_time_per_cpu_time;
  watched_until_ = std::min(std::max(watched_until_, now) + earned, now + longest_watch);
}

void ThreadPacer::looked(TimePoint now) {
  due_ = now + std::clamp((now - last_active_) / idle_interval_divisor, shortest_idle_interval, longest_idle_interval_);
}

ThreadPacer::Attention ThreadPacer::attention(TimePoint now) const {
  if (now < busy_until_) return Attention::Busy;
  return now < watched_until_ ? Attention::Watched : Attention::Idle;
}

}  // namespace prof
