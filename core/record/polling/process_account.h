#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/record/polling/watched_thread.h"

namespace prof {

using WatchedThreads = std::map<Tid, WatchedThread>;

// The CPU time of one process under the polling sampler. The process's clock has the time of threads that prof never
// saw, but is slow to read and can go with the process. Its threads' clocks are fresher. This adds the two up.
class ProcessAccount {
 public:
  ProcessAccount(Pid pid, WatchedThreads& threads, const PollingContext& context);

  // Nothing, if the clock could not be read.
  void add_reading(const std::optional<CpuClocks>& clocks);
  // Whether the clock has gained time that no thread's clock has shown, since this last returned true.
  bool take_unexplained_gain();
  // What the clock has gained since the last reading is not to count: it is from before the attach, or of a pause.
  void leave_out_time_until(const std::optional<CpuClocks>& clocks);
  // Once the thread has been settled.
  void add_ended(WatchedThread& thread);

  // Takes what the threads have settled, and has them add their last events.
  void collect_from_threads();
  // Adds the CPU time since the last call.
  void report_use(CpuUsed& used);
  // For a process that has ended: a caveat, if it took its clock with it long after the last reading.
  std::optional<Noted> doubt_about_end() const;

 private:
  CpuTime counted_by_threads() const;

  WatchedThreads& threads_;
  const PollingContext& context_;

  CpuTime counted_by_ended_threads_;
  Nanoseconds withheld_by_ended_threads_{};
  Nanoseconds counted_late_by_ended_threads_{};
  TimePoint last_reading_;
  CpuTime own_clock_;       // at that reading, less what is left out
  CpuTime beyond_threads_;  // what the process's own clock has that its threads' clocks did not show
  Nanoseconds least_beyond_threads_{};
  CpuTime left_out_;
  CpuTime reported_;
  // What the threads that have ended add to the next report.
  CpuUsed::OfProcess next_report_;
  std::vector<std::pair<UnseenCause, Nanoseconds>> out_of_sight_;
};

}  // namespace prof
