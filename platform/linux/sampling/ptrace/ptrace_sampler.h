#pragma once

#include <map>
#include <optional>

#include "core/record/sampler.h"
#include "platform/linux/processes/child_command.h"
#include "platform/linux/sampling/ptrace/polled_process.h"
#include "platform/linux/sampling/system_time.h"
#include "platform/linux/sampling/wait_poller.h"

namespace prof::platform {

// For where perf events are forbidden: at each tick it stops the threads that it sees running, and weighs each sample
// by the thread's CPU clock. Time in the kernel is charged to the code that entered it.
class PtraceSampler final : public Sampler {
 public:
  PtraceSampler(const SamplerOptions& options, EventQueue& events);
  ~PtraceSampler() override { stopper_.release_all(); }

  void describe(RecordingInfo& info) const override;
  LaunchedCommand& launch(const std::vector<std::string>& command, const std::function<void(Pid)>& hold) override;
  void attach(Pid pid) override;
  bool is_attached(Pid pid) override;
  void set_paused(bool paused) override;
  void advance(Clock::time_point until) override;
  void stop() override;

 private:
  void check_traceable(Pid pid);
  void tick();
  void hold_sample(Event event);
  void refresh(bool is_forced);

  SamplerOptions options_;
  EventQueue& events_;
  Nanoseconds period_;
  MappedFiles files_;
  ThreadStopper stopper_;
  std::optional<ChildCommand> command_;
  std::map<Pid, PolledProcess> processes_;
  std::optional<WaitPoller> waits_;
  SystemTime system_time_;
  Nanoseconds used_by_ended_{};
  // As with perf events, only the children that are born from now on are followed.
  std::uint64_t started_ticks_;
  Clock::time_point next_tick_;
  Clock::time_point next_clock_reading_;
};

}  // namespace prof::platform
