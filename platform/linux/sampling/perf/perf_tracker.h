#pragma once

#include <set>

#include "core/record/perf/task_clocks.h"
#include "platform/linux/sampling/mapped_files.h"
#include "platform/linux/sampling/perf/perf_event_set.h"
#include "platform/linux/sampling/process_times.h"

namespace prof::platform {

// Puts perf events on processes. The kernel then reports what changes in them; what they had before, and whatever it
// failed to report, is read from /proc.
class PerfTracker final : public TargetTracker {
 public:
  // Throws as PerfEventSet does.
  PerfTracker(const SamplerOptions& options, EventQueue& events);

  void prepare_for_command(Pid pid) override;
  void follow_command(LaunchedCommand& /*command*/) override {}  // its exec is reported like any other
  void attach(Pid pid) override;
  bool attach_to_machine() override;
  bool is_attached(Pid pid) const override { return tasks_.knows(pid); }

  // The rest is for the sampler.
  PerfEventSet& perf_events() { return perf_events_; }
  TaskTracker& tasks() { return tasks_; }
  TaskClocks& clocks() { return clocks_; }
  MappedFiles& files() { return files_; }

  // After the kernel has lost records of tasks or mappings.
  void catch_up_with_proc();
  // Whether an attach since the last call has left a moment in which tasks were not recorded.
  bool take_has_gap() { return std::exchange(has_gap_, false); }
  // Changes the events to suit what the tasks have been seen to do.
  void adapt_to_short_threads();
  // At the end: adds a caveat if that was not possible, and it matters.
  void note_skew_by_short_threads();

 private:
  bool open_whole_cpus(Pid pid, PerfEventSet::Opened& opened);
  void leave_out_earlier_time(Pid pid);
  void announce(Pid pid, const std::set<Tid>& threads);
  void announce(Pid pid);

  EventQueue& events_;
  std::uint32_t rate_hz_;
  PerfEventSet perf_events_;
  bool covers_machine_ = false;
  bool has_only_cpu_events_ = false;  // but unlike with covers_machine_, only the attached processes count
  bool has_thread_events_ = false;
  bool has_tried_whole_cpus_ = false;
  bool has_gap_ = false;
  MappedFiles files_;
  TaskTracker tasks_;
  FamilyClock family_{read_process_times};
  TaskClocks clocks_;
};

}  // namespace prof::platform
