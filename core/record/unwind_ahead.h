#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/record/event.h"
#include "core/record/process_table.h"
#include "core/record/unwinder.h"
#include "core/record/work_sharers.h"

namespace prof {

// Unwinds the samples among some events on several threads, before the recorder takes those events in order.
// The threads share the unwinder's rules without a lock, because none adds to them. A sample that needs a new rule, has
// JIT frames, or follows a change of its process's mappings among those events, is left to the recorder.
class UnwindAhead {
 public:
  void unwind(std::span<const Event> events, ProcessTable& processes, const Unwinder& unwinder, std::size_t helpers);
  // For the event at that position. Null if it was left.
  UnwoundStack* stack_of(std::size_t event) { return results_[event].is_known ? &results_[event].stack : nullptr; }

 private:
  struct Result {
    bool is_known = false;
    UnwoundStack stack;
  };
  struct Job {
    const AddressSpace& space;
    const ThreadSnapshot& snapshot;
    LastWalk& last_walk;
    Result& result;
  };

  std::vector<Result> results_;
  std::array<std::vector<Job>, 31> parts_;  // by thread ID, so that each LastWalk has one user
  WorkSharers sharers_;
};

// How many threads should help the recorder next, from how many have, and the share of that time for which it was busy.
inline std::size_t helpers_for_load(std::size_t helpers, double busy_share, std::size_t most) {
  if (busy_share > 0.75) return std::min(2 * helpers + 1, most);
  return busy_share < 0.35 ? helpers / 2 : helpers;
}

}  // namespace prof
