#pragma once

#include "core/base/clock.h"

namespace prof {

// Says how closely to watch one thread. A burst is sampled fairly only if the thread was already being looked at when
// it began, but looking at every sleeper at every tick would cost too much. So work earns a thread attention: the more
// it has done, the longer it is watched afterwards.
class ThreadPacer {
 public:
  enum class Attention {
    Busy,     // it is looked at at every tick
    Watched,  // likewise, as far as there is time, and otherwise when it is due
    Idle,     // only when it is due, which is less and less often
  };

  ThreadPacer(TimePoint now, Attention start, Nanoseconds longest_idle_interval);

  void saw_work(TimePoint now, Nanoseconds cpu_time);
  void looked(TimePoint now);

  Attention attention(TimePoint now) const;
  TimePoint last_active() const { return last_active_; }
  // Among watched threads, the one with the later time comes first.
  TimePoint watched_until() const { return watched_until_; }
  TimePoint due() const { return due_; }

 private:
  Nanoseconds longest_idle_interval_;
  TimePoint last_active_;
  TimePoint busy_until_;
  TimePoint watched_until_;
  TimePoint due_;
};

}  // namespace prof
