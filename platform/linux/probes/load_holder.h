#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "core/profile/ids.h"

namespace prof::platform {

// Traces a command and its descendants, on a thread of its own, and holds each thread that has just mapped code or
// begun a program. It writes nothing to their memory. Their system calls are slow meanwhile, so it ends as soon as
// `on_code` says that it has seen enough; the kernel then lets them all go, as it would if prof died.
class LoadHolder {
 public:
  // Returns once the command, which must not have begun, is traced. Throws Error if it cannot be.
  LoadHolder(Pid command, std::function<bool(Pid)> on_code);
  ~LoadHolder();

 private:
  void follow(Pid command, const std::function<bool(Pid)>& on_code) const;

  std::atomic<bool> should_end_ = false;
  std::atomic<bool> has_ended_ = false;
  std::thread thread_;
};

}  // namespace prof::platform
