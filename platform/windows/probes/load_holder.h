#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "core/profile/ids.h"
#include "platform/windows/win32.h"

namespace prof::platform {

// Holds a process at each load of a module, as its debugger, and lets everything else pass. If prof dies, the process
// runs on. Events are answered on a thread of their own, because the sampler's can be waiting for a thread that waits
// for an answer.
class LoadHolder {
 public:
  using OnLoad = std::function<void(std::string path, std::uint64_t base)>;

  // The calling thread must have created the process, with DEBUG_ONLY_THIS_PROCESS.
  LoadHolder(Pid pid, OnLoad on_load);
  ~LoadHolder();

 private:
  void serve();
  DWORD handle(const DEBUG_EVENT& event);

  Pid pid_;
  OnLoad on_load_;
  bool has_seen_initial_breakpoint_ = false;
  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

}  // namespace prof::platform
