#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/profile/profile.h"
#include "core/record/thread_snapshot.h"

namespace prof {

// What a system counts for each thread. All of it only ever grows.
struct ThreadClocks {
  // On Linux it lags by up to a scheduler tick while the thread runs, and is all given as user time. On Windows it
  // moves in steps of 15.6 ms, and under Wine in steps of 10 ms.
  CpuTime cpu;
  std::optional<std::uint64_t> cycles;    // on Windows itself. They are exact, but no unit of time
  std::optional<std::uint64_t> switches;  // on Linux: how often it has been given a CPU

  bool operator==(const ThreadClocks&) const = default;
};

struct NotBlocked {};

struct StackDenied {
  std::string reason;  // for a note: the cause, and the next step
};

using BlockedStack = std::variant<NotBlocked, ThreadSnapshot, StackDenied>;

// Looks at another process's thread without stopping or waking it.
class ThreadInspector {
 public:
  virtual ~ThreadInspector() = default;

  // Nothing if they can no longer be read, because the thread has ended.
  virtual std::optional<ThreadClocks> clocks() = 0;
  // Whether it has a CPU or wants one. Nothing where the system does not tell.
  virtual std::optional<bool> is_runnable() { return std::nullopt; }
  // The stack of a thread that is blocked, where the system gives that. If it wakes meanwhile, the copy may be torn.
  virtual BlockedStack read_blocked_stack() { return NotBlocked{}; }
};

}  // namespace prof
