#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "platform/linux/probes/tracee.h"

namespace prof::platform {

struct SystemCall {
  std::uint64_t number = 0;  // for that kind of thread
  std::array<std::uint64_t, 3> arguments{};
};

// Has a stopped thread make a system call, and leaves it as it was. The result is the kernel's, so a failure is a
// negated errno. Nothing if the thread has ended, or its process has no spare code.
//
// The thread runs a few instructions that are written to unused bytes of its process's code. After the call they put
// back the registers and jump to where it was, so it goes on rightly by itself if prof dies at any point.
std::optional<std::int64_t> inject_call(Pid pid, Tracee& thread, const SystemCall& call);

}  // namespace prof::platform
