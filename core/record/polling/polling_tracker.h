#pragma once

#include <map>
#include <memory>

#include "core/record/attach_retries.h"
#include "core/record/polling/watched_process.h"
#include "core/record/sampler.h"

namespace prof {

// The processes under the polling sampler. It follows their descendants, and notices their ends.
class PollingTracker final : public TargetTracker {
 public:
  PollingTracker(std::unique_ptr<PolledTarget> target, const SamplerOptions& options, const TimeSource& time,
                 EventQueue& events);

  void prepare_for_command(Pid pid) override;
  void follow_command(LaunchedCommand& command) override;
  void attach(Pid pid) override;
  bool is_attached(Pid pid) const override { return processes_.contains(pid); }
  bool finds_new_children() const override { return context_.traits.announces_children; }

  // The rest is for the sampler.
  PolledTarget& target() const { return *target_; }
  PollingContext& context() { return context_; }
  std::map<Pid, WatchedProcess>& processes() { return processes_; }

  // Looks for new and ended threads and processes, as far as that is due.
  void refresh();
  // Reads the processes' own clocks.
  void read_clocks();
  // The CPU time since the last call. The samples of that time have been pushed when it returns.
  CpuUsed take_use();
  // Lets every process go.
  void finish();

 private:
  void watch(Pid pid, std::unique_ptr<PolledProcess> process, EarlierTime earlier);
  void follow_descendant(Pid pid);
  void note_lost_descendant(const Error& error, bool is_final);
  void finish(WatchedProcess& process);

  std::unique_ptr<PolledTarget> target_;
  PollingContext context_;
  std::unique_ptr<PolledProcess> unstarted_command_;
  LaunchedCommand* command_ = nullptr;
  std::map<Pid, WatchedProcess> processes_;
  AttachRetries descendants_;
  Chore checking_processes_;
  CpuUsed unreported_;
};

}  // namespace prof
