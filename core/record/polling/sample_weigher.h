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
    // At the start or end of a burst: the half of a delay that went to the wait beside it. If it was the thread that
    // held prof up, it ran for that half too. It gets as much of that as its clock has to spare.
    Nanoseconds claim{};
  };

  SampleWeigher(const PollingTraits& traits, const CallSites& calls) : traits_(traits), calls_(calls) {}

  // What the thread's clocks have gained, and whether it was being looked at at every tick meanwhile.
  void add_time(CpuTime gain, bool was_watched);
  // At every look, whether or not it gives a sample.
  void begin_look();
  // Half of a delay before this look. Returns whether the look before gave a sample.
  bool give_to_look_before(Nanoseconds half);
  void add(Look look);

  // If a batch is complete: the weights of all the samples since the last one.
  std::optional<std::vector<SampleWeight>> settle(TimePoint now, Nanoseconds period);
  // Before a pause, and at the thread's end.
  std::vector<SampleWeight> settle_for_good();

  // The CPU time that has been given to samples or written off.
  Nanoseconds settled() const { return settled_; }
  // Since the last call: how much of what was written off can have been kernel time that no call was found busy for.
  Nanoseconds take_unclaimed_kernel_time() { return std::exchange(written_off_in_kernel_, {}); }

 private:
  enum class Found { Nothing, Call, Running };

  // Returns how much that adds to the pending looks.
  Nanoseconds grant_claims(Nanoseconds spare);
  std::vector<SampleWeight> weigh_batch(Nanoseconds most_overdrawn);
  Nanoseconds rounding() const;
  Nanoseconds corrected(Nanoseconds worth, std::size_t samples, Nanoseconds most_overdrawn) const;
  void give_up_kernel_time(Nanoseconds time);
  void write_off(Nanoseconds time);

  const PollingTraits& traits_;
  const CallSites& calls_;
  std::vector<Look> pending_;
  Found found_ = Found::Nothing;  // by the present look
  Found found_before_ = Found::Nothing;
  Nanoseconds given_to_look_before_{};
  Nanoseconds balance_{};  // the clock's time, less what has been settled. Chance can make it negative
  Nanoseconds settled_{};
  Nanoseconds kernel_balance_{};
  Nanoseconds doubted_{};  // what looks at calls that can be busy were not given
  Nanoseconds unclaimed_kernel_time_{};
  Nanoseconds written_off_in_kernel_{};
};

}  // namespace prof
