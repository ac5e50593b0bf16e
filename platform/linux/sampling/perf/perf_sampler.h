#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "core/record/sampler.h"
#include "platform/linux/processes/child_command.h"
#include "platform/linux/sampling/mapped_files.h"
#include "platform/linux/sampling/perf/perf_ring.h"
#include "platform/linux/sampling/perf/record_merger.h"
#include "platform/linux/sampling/perf/task_tracker.h"
#include "platform/linux/sampling/system_time.h"
#include "platform/linux/sampling/wait_poller.h"

namespace prof::platform {

// Samples with the kernel's perf events, which never stop the target. Each thread that exists at the start gets
// events of its own for every CPU; later threads and processes inherit them.
class PerfSampler final : public Sampler {
 public:
  // Throws Error if the kernel refuses.
  PerfSampler(const SamplerOptions& options, EventQueue& events);

  void describe(RecordingInfo& info) const override;
  LaunchedCommand& launch(const std::vector<std::string>& command, const std::function<void(Pid)>& hold) override;
  void attach(Pid pid) override;
  bool attach_to_machine() override;
  bool is_attached(Pid pid) override;
  void set_paused(bool paused) override;
  void advance(Clock::time_point until) override;
  void stop() override;

 private:
  struct Opened {
    std::vector<Descriptor> sampling;
    std::vector<Descriptor> tasks;
  };

  // As read() gives them.
  struct Counts {
    std::int64_t nanoseconds = 0;
    std::uint64_t lost = 0;
  };

  // Returns errno, or 0 once it has added the thread's events to `opened`.
  int open_events(int thread, bool from_exec, Opened& opened) const;
  void keep(Opened opened);
  void announce(Pid pid, const std::set<Tid>& threads);
  void merge_wait(Event event);
  void drain();
  void receive(std::string_view bytes, bool holds_tasks);
  void catch_up_with_proc();
  Counts read_counts(const std::vector<Descriptor>& events) const;
  void read_clocks();

  SamplerOptions options_;
  EventQueue& events_;
  perf_event_attr sampling_;
  Rings rings_;
  Opened opened_;
  Counts ended_counts_;
  bool covers_machine_ = false;
  std::optional<ChildCommand> command_;

  MappedFiles files_;
  RecordMerger merger_;
  TaskTracker tasks_;
  std::optional<WaitPoller> waits_;
  SystemTime system_time_;

  bool lost_task_records_ = false;
  std::uint64_t lost_records_ = 0;
  Clock::time_point next_clock_reading_;
};

}  // namespace prof::platform
