#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/record/launcher.h"
#include "platform/linux/processes/orphans.h"

namespace prof::platform {

// A command that inherits prof's streams, environment, signal settings and limits as prof was given them.
class ChildCommand final : public LaunchedCommand {
 public:
  // `before_exec` is called while the child exists but has not begun the program. If that throws, or the program
  // cannot be run, the child is gone and Error is thrown. Only with `will_terminate` does terminate() find orphans.
  ChildCommand(const std::vector<std::string>& command, const std::function<void(Pid)>& before_exec,
               bool will_terminate);

  Pid pid() const override { return pid_; }
  bool has_exited() const override;
  std::optional<int> wait(std::chrono::milliseconds patience) override;
  void terminate() override;

 private:
  Pid pid_{};
  std::optional<int> status_;
  std::unique_ptr<Orphans> orphans_;
};

}  // namespace prof::platform
