#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/record/event_queue.h"

namespace prof {

// Shares one thread's waits, whose lengths are all known, among the stacks that were read in some of them.
// A long wait is sure to be looked at and a short one is not, so sharing them all alike would favour the long. Waits of
// about one length have about the same chance. So they are pooled by length, and one that has a stack stands for itself
// and for those of its pool that had none.
class WaitPools {
 public:
  // A stack that the recorder has been sent, and keeps.
  struct Stack {
    std::uint8_t group = 0;
    TimePoint time;
  };

  WaitPools(Pid pid, Tid tid, EventQueue& events) : pid_(pid), tid_(tid), events_(events) {}

  Stack send(TimePoint time, SampledStack stack);
  // `time` is all or the rest of a wait that lasted `length`, and ended at `end`.
  void add_wait(TimePoint end, Nanoseconds length, Nanoseconds time, const std::optional<Stack>& stack);
  // For part of a wait that goes on.
  void add_part(TimePoint end, Nanoseconds time, const Stack& stack);
  // Empties the pools that have had no stack since before that time. Each goes to its last stack, or else to that of a
  // neighbour; failing both it is unseen.
  void empty_older_than(TimePoint time);

 private:
  struct Pool {
    Nanoseconds time{};
    TimePoint first_end;
    TimePoint last_end;
    std::optional<Stack> last_stack;
  };

  Pid pid_;
  Tid tid_;
  EventQueue& events_;
  std::map<int, Pool> pools_;  // by the binary logarithm of their waits' lengths
  std::uint8_t last_group_ = 0;
};

}  // namespace prof
