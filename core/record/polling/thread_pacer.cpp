#include "core/record/polling/thread_pacer.h"

#include <algorithm>

namespace prof {
namespace {

// An idle thread is read after a sixteenth of the time for which it has been idle, so that the delay in noticing that
// it has woken stays small beside the gap before.
constexpr int idle_interval_divisor = 16;
constexpr Nanoseconds shortest_idle_interval = std::chrono::milliseconds(4);

}  // namespace

ThreadPacer::ThreadPacer(TimePoint now, const ThreadClocks& baseline, Start start, Nanoseconds longest_idle_interval)
    : longest_idle_interval_(longest_idle_interval),
      clocks_(baseline),
      last_active_(now),
      due_(now),
      is_idle_(start == Start::Idle),
      trusts_cycles_(is_idle_) {}

void ThreadPacer::observe(TimePoint now, const ThreadClocks& clocks) {
  // A thread that was first seen at its birth has a baseline of zeros.
  const bool has_run = clocks.cpu.total() > clocks_.cpu.total() || clocks.switches > clocks_.switches.value_or(0);
  const bool cycles_moved = clocks.cycles && *clocks.cycles != clocks_.cycles.value_or(0);
  may_have_run_ = cycles_moved || !clocks.cycles;
  clocks_ = clocks;
  if (has_run) last_active_ = now;

  const bool was_idle = is_idle_;
  if (was_idle) {
    is_idle_ = !has_run && !(cycles_moved && trusts_cycles_);
  } else {
    is_idle_ = now - last_active_ >= idle_after;
  }
  has_just_woken_ = was_idle && !is_idle_;
  trusts_cycles_ = is_idle_ && (was_idle || !cycles_moved);

  due_ = now;
  if (is_idle_)
    due_ += std::clamp((now - last_active_) / idle_interval_divisor, shortest_idle_interval, longest_idle_interval_);
}

void ThreadPacer::saw_running(TimePoint time) {
  if (clocks_.cycles && may_have_run_) last_active_ = time;
}

}  // namespace prof
