#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/record/sampler.h"
#include "platform/windows/processes/spawn.h"

namespace prof::platform {

// A command in a job of its own, which tells of its descendants. The job sets no limit, and ends nothing when prof
// dies.
class ChildCommand final : public LaunchedCommand {
 public:
  // `before_start` is called while its first thread is suspended. If that throws, the process is ended.
  ChildCommand(const std::vector<std::string>& command, const std::function<void(const Spawned&)>& before_start,
               DWORD flags = 0);

  Pid pid() const override { return Pid{child_.pid}; }
  std::optional<int> wait(std::chrono::milliseconds patience) override;
  void terminate() override;

  // Those that have started since the last call.
  std::vector<Pid> new_descendants();

 private:
  Handle job_;
  Handle port_;
  Spawned child_;
};

}  // namespace prof::platform
