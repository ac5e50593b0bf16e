#pragma once

#include <set>
#include <span>
#include <utility>
#include <vector>

#include "core/query/slow_calls.h"

namespace prof {

// Tells which samples lie inside some calls. It goes by thread and time and not by stack, as a function that ends in a
// jump is on no stack for the rest of its call. The profile must outlive it.
//
// A wait is dated by its end, and its length is not exact: perf's can stand for several short waits, and a polled one
// for all the time between two looks. So one that began after a call can seem to reach back into it. A wait therefore
// counts for a call only if some wait with its stack ended inside that call.
class CallSpans {
 public:
  CallSpans(const Profile& profile, std::span<const SlowCall> calls);

  bool contains(ThreadId thread, Nanoseconds time) const { return span_at(thread, time) != nullptr; }
  // How much of a wait lies both in the calls and between those two times.
  Nanoseconds part_of(const Sample& wait, Nanoseconds from, Nanoseconds to) const;
  // The time in the calls, in which nested ones count once.
  double seconds() const;

 private:
  struct Span {
    Tid tid{};
    Nanoseconds start{};
    Nanoseconds end{};
  };

  std::vector<Span>::const_iterator first_ending_from(Tid tid, Nanoseconds time) const;
  const Span* span_at(ThreadId thread, Nanoseconds time) const;

  const Profile& profile_;
  std::vector<Span> spans_;  // by thread and time, and none overlapping
  std::set<std::pair<std::ptrdiff_t, StackId>> waits_in_spans_;
};

}  // namespace prof
