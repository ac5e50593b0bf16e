#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/ids.h"

namespace prof {

// A command that prof started. Destroying this leaves it running.
class LaunchedCommand {
 public:
  virtual ~LaunchedCommand() = default;

  virtual Pid pid() const = 0;
  // This does not reap it, so the system still has its CPU times.
  virtual bool has_exited() const = 0;
  // Its exit status as a shell would give it, or nothing if it still runs after `patience`.
  virtual std::optional<int> wait(std::chrono::milliseconds patience) = 0;
  // Ends it and its descendants, politely first where the system has a way.
  virtual void terminate() = 0;

  // The descendants that have started since the last call, where the system announces them, as a Windows job does.
  virtual std::vector<Pid> new_descendants() { return {}; }
  // Whether that announces this descendant, or would. One that has broken away from the job is not announced.
  virtual bool announces(Pid /*descendant*/) const { return true; }
};

class Launcher {
 public:
  virtual ~Launcher() = default;

  // `before_start` is called while the process exists, but has run none of the program. If that throws, or the program
  // cannot be run, the process is gone and Error is thrown.
  virtual std::unique_ptr<LaunchedCommand> launch(const std::vector<std::string>& command,
                                                  const std::function<void(Pid)>& before_start) = 0;
};

}  // namespace prof
