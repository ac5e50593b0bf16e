#pragma once

#include <optional>
#include <vector>

#include "core/record/event.h"
#include "core/record/polling/call_sites.h"

namespace prof {

// Gives one thread's samples their weights, a batch at a time.
// Ticks do not depend on what the thread does, so a sample that finds it running is worth the time since the look
// before. That is fair to a burst of any length. The thread's CPU clock then corrects the batch as a whole: down by
// any amount, because a thread that seemed to run may have been waiting for a CPU, but up by only a little. What the
// clock has beyond that was used where no sample looked. It is written off, and is never given to later samples.
class SampleWeigher {
 public:
  struct Look {
    TimePoint time;
    Nanoseconds worth{};  // if the thread was running
    // For a system call that may have been busy or blocked. Such looks share no more than the thread's kernel time.
    std::optional<CallSites::Site> call;
    Nanoseconds waiting_worth{};  // for such a call, if waits are sampled: what is not running time is waiting
    bool is_in_waiting_call = false;
  };

  SampleWeigher(const PollingTraits& traits, const CallSites& calls) : traits_(traits), calls_(calls) {}

  // What the thread's clocks have gained, and whether it was being looked at at every tick meanwhile.
  void add_time(CpuTime gain, bool was_watched);
  void add(const Look& look) { pending_.push_back(look); }

  // If a batch is complete: the weights of all the samples since the last one.
  std::optional<std::vector<SampleWeight>> settle(TimePoint now, Nanoseconds period);
  // Before a pause, and at the thread's end.
  std::vector<SampleWeight> settle_for_good();

  // The CPU time that has been given to samples or written off.
  Nanoseconds settled() const { return settled_; }
  // Since the last call: how much of what was written off can have been kernel time that no call was found busy for.
  Nanoseconds take_unclaimed_kernel_time() { return std::exchange(written_off_in_kernel_, {}); }

 private:
  std::vector<SampleWeight> weigh_batch(Nanoseconds most_overdrawn);
  Nanoseconds corrected(Nanoseconds worth, std::size_t samples, Nanoseconds most_overdrawn) const;
  void give_up_kernel_time(Nanoseconds time);
  void write_off(Nanoseconds time);

  const PollingTraits& traits_;
  const CallSites& calls_;
  std::vector<Look> pending_;
  Nanoseconds balance_{};  // the clock's time, less what has been settled. Chance can make it negative
  Nanoseconds settled_{};
  Nanoseconds kernel_balance_{};
  Nanoseconds doubted_{};  // what looks at calls that can be busy were not given
  Nanoseconds unclaimed_kernel_time_{};
  Nanoseconds written_off_in_kernel_{};
};

}  // namespace prof
