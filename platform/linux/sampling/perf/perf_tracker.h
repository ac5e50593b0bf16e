#pragma once

#include <set>

#include "core/record/perf/task_tracker.h"
#include "platform/linux/sampling/mapped_files.h"
#include "platform/linux/sampling/perf/perf_event_set.h"
#include "platform/linux/sampling/system_time.h"

namespace prof::platform {

// Puts perf events on processes. The kernel then reports what changes in them; what they had before, and whatever it
// failed to report, is read from /proc.
class PerfTracker final : public TargetTracker {
 public:
  // Throws as PerfEventSet does.
  PerfTracker(const SamplerOptions& options, EventQueue& events);

  void prepare_for_command(Pid pid, HeldAtLoads held) override;
  void follow_command(LaunchedCommand& /*command*/) override {}  // its exec is reported like any other
  void attach(Pid pid) override;
  bool attach_to_machine() override;
  bool is_attached(Pid pid) const override { return tasks_.knows(pid); }

  // The rest is for the sampler.
  PerfEventSet& perf_events() { return perf_events_; }
  TaskTracker& tasks() { return tasks_; }
  MappedFiles& files() { return files_; }

  // After the kernel has lost records of tasks or mappings.
  void catch_up_with_proc();
  // The CPU time of all processes so far, pauses left out. Nothing if the events cover the whole machine, as they then
  // count idle time too.
  std::optional<CpuTime> used();

 private:
  void announce(Pid pid, const std::set<Tid>& threads);
  void announce(Pid pid);

  EventQueue& events_;
  std::uint32_t rate_hz_;
  PerfEventSet perf_events_;
  bool covers_machine_ = false;
  MappedFiles files_;
  TaskTracker tasks_;
  SystemTime system_time_;
};

}  // namespace prof::platform
