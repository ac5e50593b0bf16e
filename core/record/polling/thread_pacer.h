#pragma once

#include "core/record/polling/thread_inspector.h"

namespace prof {

// Says how often to look at one thread. Stopping a thread costs it time and can disturb its wait, so a thread whose
// clocks have stood still for a while is idle: it is not stopped, and its clocks are read less and less often.
class ThreadPacer {
 public:
  // Three steps of Windows' CPU clock, in which a thread that is at all busy is sure to be charged.
  static constexpr std::chrono::milliseconds idle_after{50};

  enum class Start { Busy, Idle };

  ThreadPacer(TimePoint now, const ThreadClocks& baseline, Start start, Nanoseconds longest_idle_interval);

  void observe(TimePoint now, const ThreadClocks& clocks);
  // A stop found it running. With cycles to confirm that, it keeps the thread busy while its coarse clock stands still.
  void saw_running(TimePoint time);

  const ThreadClocks& clocks() const { return clocks_; }
  bool is_idle() const { return is_idle_; }
  TimePoint last_active() const { return last_active_; }
  // When to read its clocks next. A busy thread is due at every tick.
  TimePoint due() const { return due_; }

  // Between the last two readings. Only a count of cycles can rule that out.
  bool may_have_run() const { return may_have_run_; }
  // It was idle until the last reading.
  bool has_just_woken() const { return has_just_woken_; }

 private:
  Nanoseconds longest_idle_interval_;
  ThreadClocks clocks_;
  TimePoint last_active_;
  TimePoint due_;
  bool is_idle_;
  // Being stopped costs a thread cycles too. This says that it has not been stopped since the last reading but one, so
  // that any new cycles are its own.
  bool trusts_cycles_;
  bool may_have_run_ = false;
  bool has_just_woken_ = false;
};

}  // namespace prof
