#pragma once

#include <array>
#include <string>
#include <vector>

#include "platform/windows/win32.h"

namespace prof::platform {

struct Spawned {
  Handle process;  // empty on failure, and GetLastError() then says why
  Handle thread;
  DWORD pid = 0;
  DWORD tid = 0;
};

// Starts a command that inherits prof's streams and console.
Spawned spawn_command(const std::vector<std::string>& command, DWORD flags);

// Starts another prof that has no console, and inherits only these handles. `streams` are its input and output, if any.
Spawned spawn_self(std::vector<std::string> arguments, std::vector<HANDLE> handles, std::array<HANDLE, 2> streams,
                   DWORD flags);

}  // namespace prof::platform
