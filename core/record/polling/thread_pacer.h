#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/record/event.h"

namespace prof {

// For a sampler that ticks by the wall clock and must stop a thread to see it: when to look at one thread, and what
// each sample is worth. It assumes only that the thread's CPU clock is right in the long run. The clock may move in
// coarse steps and the ticks may be late: whatever it gains is shared among the samples that found the thread running.
class ThreadPacer {
 public:
  static constexpr std::chrono::milliseconds idle_after{50};

  struct Reading {
    Clock::time_point time;
    Nanoseconds cpu{};
    std::optional<std::uint64_t> cycles;  // where the system counts them; they are exact, but no unit of time
  };

  // What a sample showed.
  enum class Evidence {
    Running,
    Unmoved,  // just as at the last sample: it is blocked, waits for a CPU, or is in a long system call
    Waiting,  // in a call that does nothing but wait
  };

  struct Weights {
    std::vector<std::pair<Clock::time_point, Nanoseconds>> samples;
    Nanoseconds unseen{};  // time that it ran, although no sample found it running
  };

  // A thread that is not known to be busy starts idle, so attaching stops no sleeper.
  ThreadPacer(const Reading& baseline, bool is_busy);

  bool is_idle() const { return is_idle_; }
  // When to read its clock next; a busy thread is due at every tick.
  Clock::time_point due() const { return due_; }

  // Says whether to sample the thread now.
  bool observe(const Reading& reading);
  void add_sample(Clock::time_point time, Evidence evidence);

  // If anything can be settled now, the weights of all the samples since the last time; those left out have none.
  std::optional<Weights> settle(bool is_last = false);

 private:
  struct Pending {
    Clock::time_point time;
    Evidence evidence{};
  };

  Reading last_;
  bool may_have_run_ = false;  // between the last two readings
  Nanoseconds unshared_{};
  bool clock_moved_ = false;
  std::vector<Pending> pending_;
  bool has_just_woken_ = false;
  bool is_idle_;
  bool knows_idle_cycles_;
  Clock::time_point last_active_;
  Clock::time_point due_;
};

// Stretches the time between ticks so that no thread is stopped for more than a fifth of its time.
class TickGovernor {
 public:
  explicit TickGovernor(Nanoseconds asked) : asked_(asked) {}

  void add_stop(Nanoseconds length);
  Nanoseconds period() const;
  // Whether enough stops have shown that the rate asked for cannot be kept.
  bool has_lowered_rate() const;

 private:
  Nanoseconds asked_;
  Nanoseconds usual_stop_{};
  std::int64_t stops_ = 0;
};

}  // namespace prof
