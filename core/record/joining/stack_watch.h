#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/record/joining/caller_evidence.h"
#include "core/record/read_memory.h"

namespace prof {

// A sample just after it was unwound.
struct UnwoundSample {
  TimePoint time;
  const AddressSpace& space;
  const ThreadSnapshot& snapshot;
  std::span<const UnwoundFrame> frames;
  std::optional<Cut> cut;

  bool lacks_only_memory() const { return cut && cut->lacks_only_memory(); }
  // Those by which another stack is known to have the same last frame.
  std::vector<UnwoundFrame> outermost_frames() const;
};

// Looks at the stack of one running thread whose samples are cut for lack of memory.
// The thread is not stopped, so a read does not tell where its stack pointer is, and what it has returned from looks
// the same as what it is in. The samples just before and after the read tell, when they arrive: the read is unwound
// from where they were cut, and counts only if it has the same frames and return addresses there as their copies.
class StackWatch {
 public:
  StackWatch(Tid tid, Nanoseconds period) : tid_(tid), period_(period) {}

  // For each of the thread's samples, in time order.
  void see(const UnwoundSample& sample, Unwinder& unwinder);
  void read(const ReadLiveStack& read_live_stack, const TimeSource& time);
  // For a thread whose samples have stopped coming.
  void forget_reads() { reads_.clear(); }

  // Of the latest sample that lacked memory.
  TimePoint last_cut() const { return last_cut_; }
  CallerEvidence& evidence() { return evidence_; }

 private:
  struct Read {
    TimePoint time;
    std::uint64_t start = 0;
    std::string bytes;
  };
  // A sample that lacked memory.
  struct Witness {
    Cut cut;
    std::uint64_t in_use_from = 0;  // on the stack that was cut
    std::vector<UnwoundFrame> outermost;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> return_slots;  // those frames' addresses and words
  };

  static Witness witness_of(const UnwoundSample& sample);
  static std::vector<UnwoundFrame> unwind_read(const Read& read, const Witness& before, const Witness& after,
                                               const UnwoundSample& sample, Unwinder& unwinder);

  Tid tid_;
  Nanoseconds period_;
  TimePoint last_sample_;
  TimePoint last_cut_;
  std::optional<Witness> last_witness_;  // if the last sample was one
  std::uint64_t read_from_ = 0;
  std::deque<Read> reads_;  // that the samples have not yet reached
  CallerEvidence evidence_;
};

}  // namespace prof
