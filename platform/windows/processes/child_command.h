#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/record/launcher.h"
#include "platform/windows/processes/spawn.h"

namespace prof::platform {

// A command in a job of its own, which tells of its descendants. The job sets no limit, and ends nothing when prof
// dies.
class ChildCommand final : public LaunchedCommand {
 public:
  // `before_start` is called while its first thread is suspended. If that throws, the process is ended.
  ChildCommand(const std::vector<std::string>& command, const std::function<void(Pid)>& before_start);

  Pid pid() const override { return Pid{child_.pid}; }
  bool has_exited() const override { return child_.process.is_signalled(); }
  std::optional<int> wait(std::chrono::milliseconds patience) override;
  void terminate() override;
  std::vector<Pid> new_descendants() override;
  bool announces(Pid descendant) const override;

  // Why it could not be put in the job, if it could not.
  std::optional<DWORD> job_error() const { return job_error_; }

 private:
  Handle job_;
  Handle port_;
  Spawned child_;
  std::optional<DWORD> job_error_;
};

}  // namespace prof::platform
