#pragma once

#include <windows.h>

#include <winioctl.h>

#include <string>

#include "platform/windows/win32.h"

namespace prof::platform {

// A linker opens its output for itself alone, and fails if anyone else has it open, whatever they share. While this
// object lives, Windows makes such an open wait instead: it holds an opportunistic lock with handle caching. Close
// other handles of the file before it. It does nothing where the file system has no such locks, as under Wine.
class PoliteRead {
 public:
  explicit PoliteRead(const std::string& path);
  PoliteRead(const PoliteRead&) = delete;
  ~PoliteRead();

 private:
  Handle completed_;
  Handle file_;
  OVERLAPPED request_{};
  REQUEST_OPLOCK_OUTPUT_BUFFER outcome_{};
  bool is_locked_ = false;
};

}  // namespace prof::platform
