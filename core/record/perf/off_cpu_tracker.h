#pragma once

#include <optional>
#include <vector>

#include "core/record/perf/wait_pools.h"
#include "core/record/polling/thread_inspector.h"

namespace prof {

// Accounts for one thread's time off the CPU, from its context switches and from looks at it, all in time order.
// The switches give each interval exactly, and say whether it began by blocking or by preemption. They do not say when
// a blocked thread was woken, so its wait for a CPU after that is taken from the scheduler's own count, at each look.
class OffCpuTracker {
 public:
  struct Look {
    TimePoint start;  // its end is its time
    BlockedStack stack;
    std::optional<Nanoseconds> ready_clock;  // CpuClocks::ready
  };

  enum class Start {
    Unknown,  // it existed already
    Forked,   // it waits for its first CPU
  };

  OffCpuTracker(Pid pid, Tid tid, TimePoint time, Start start, EventQueue& events);

  void switched_in(TimePoint time);
  void switched_out(TimePoint time, bool was_preempted);
  void looked(TimePoint time, Look look);

  // False while it is in a wait whose stack is known. Such a thread costs nothing.
  bool wants_look() const { return !stack_; }
  // Reports what has been waiting to be reported for a while. All its switches up to that time must have been told.
  void report(TimePoint time);
  // Reports everything: at its end, or before a gap in the switches.
  void finish(TimePoint time);

 private:
  enum class State { Unknown, Running, Blocked, Ready };

  struct Wait {
    TimePoint end;
    Nanoseconds length{};
    Nanoseconds unreported{};
    std::optional<WaitPools::Stack> stack;
  };

  void enter(State state, TimePoint time);
  void settle_waits(Nanoseconds wake_latency);

  Pid pid_;
  Tid tid_;
  EventQueue& events_;
  WaitPools pools_;

  State state_;
  TimePoint since_;
  TimePoint reported_until_;
  std::optional<WaitPools::Stack> stack_;  // of the present wait

  std::vector<Wait> ended_waits_;  // since the last look
  std::optional<Nanoseconds> ready_clock_;
  Nanoseconds ready_by_switches_{};  // since that was read
  Nanoseconds unreported_ready_{};
  TimePoint last_report_;
};

}  // namespace prof
