#pragma once

#include <optional>
#include <vector>

#include "core/record/event.h"
#include "core/record/interpreter_reader.h"
#include "core/record/polling/thread_inspector.h"

namespace prof {

// Turns the looks at one blocked thread into samples of waiting time. Each look that finds it blocked is worth the
// time since the look before. Its stack is sent once for each wait, and the rest of that wait in a few large samples.
// Every call appends its events to `out`.
class WaitTracker {
 public:
  WaitTracker(Pid pid, Tid tid) : pid_(pid), tid_(tid) {}

  // Where a blocked thread can be read without stopping it, this makes the whole look.
  void inspect(ThreadInspector& thread, const SnapshotExtender& extend, const TimeSource& time, Nanoseconds elapsed,
               std::vector<Event>& out);

  // Otherwise the caller finds out what the thread does, and tells it with these.
  void begin_wait(TimePoint now, Nanoseconds elapsed, SampledStack stack, std::vector<Event>& out);
  void extend_wait(TimePoint now, Nanoseconds elapsed, std::vector<Event>& out);
  // Also before a pause, and at the thread's end. It does nothing if there is no wait.
  void end_wait(TimePoint now, std::vector<Event>& out);

  bool is_waiting() const { return began_.has_value(); }
  bool began_after(TimePoint time) const { return began_ > time; }

 private:
  void report_rest(TimePoint now, std::vector<Event>& out);

  Pid pid_;
  Tid tid_;
  std::optional<TimePoint> began_;  // the time of the sample that has this wait's stack
  Nanoseconds unreported_{};
  std::optional<CpuClocks> clocks_in_wait_;  // while they stay the same, so does the wait
};

}  // namespace prof
