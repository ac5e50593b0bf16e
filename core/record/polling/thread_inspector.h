#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/profile/profile.h"
#include "core/record/thread_snapshot.h"

namespace prof {

// What a system counts for a thread, or for a whole process. All of it only ever grows.
struct CpuClocks {
  // On Linux a thread's lags by up to a scheduler tick while it runs, and is all given as user time. On Windows it
  // moves in steps of 15.6 ms, and under Wine in steps of 10 ms.
  CpuTime cpu;
  std::optional<Nanoseconds> cycle_time;  // on Windows itself: its exact count of cycles, at the TSC's rate
  std::optional<std::uint64_t> switches;  // how often it has been given a CPU
  std::optional<Nanoseconds> ready;       // on Linux: how long it has waited for one

  // The most exact total, with the part in the kernel that is known.
  CpuTime best() const { return cycle_time ? CpuTime{*cycle_time - cpu.system, cpu.system} : cpu; }
  bool operator==(const CpuClocks&) const = default;
};

enum class ThreadState {
  Running,
  Ready,     // it is waiting for a CPU
  Runnable,  // one of those two: Linux does not say which
  Blocked,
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
  virtual std::optional<CpuClocks> clocks() = 0;
  // Nothing where the system does not tell.
  virtual std::optional<ThreadState> state() { return std::nullopt; }
  // The stack of a thread that is blocked, where the system gives that. If it wakes meanwhile, the copy may be torn.
  virtual BlockedStack read_blocked_stack() { return NotBlocked{}; }
};

}  // namespace prof
