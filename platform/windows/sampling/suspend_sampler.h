#pragma once

#include <map>
#include <memory>
#include <optional>

#include "core/record/sampler.h"
#include "platform/windows/processes/child_command.h"
#include "platform/windows/sampling/watched_process.h"

namespace prof::platform {

// Samples by stopping each busy thread for a moment, at every tick of a timer. It needs no driver, and is no debugger.
class SuspendSampler final : public Sampler {
 public:
  SuspendSampler(const SamplerOptions& options, EventQueue& events);

  void describe(RecordingInfo& info) const override;
  LaunchedCommand& launch(const std::vector<std::string>& command, const std::function<void(Pid)>& hold) override;
  void attach(Pid pid) override;
  bool is_attached(Pid pid) override;
  void set_paused(bool paused) override;
  void advance(Clock::time_point until) override;
  void stop() override;

 private:
  void watch(Pid pid, bool is_new);
  void sleep_until(Clock::time_point time);
  void do_chores();
  void read_clocks();

  SamplerOptions options_;
  EventQueue& events_;
  ThreadTools tools_;
  ImageFiles files_;
  Handle timer_;
  std::optional<ChildCommand> command_;
  std::map<Pid, std::unique_ptr<WatchedProcess>> processes_;
  CpuTime used_by_ended_;
  Clock::time_point next_tick_;
  Clock::time_point next_chores_;
  Clock::time_point next_clock_reading_;
  bool has_told_of_rate_ = false;
};

}  // namespace prof::platform
