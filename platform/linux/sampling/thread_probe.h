#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/profile/profile.h"
#include "platform/linux/descriptor.h"

// Looks at another process's thread without stopping it.
namespace prof::platform {

struct ThreadActivity {
  Nanoseconds cpu_time{};      // that of a running thread lags by up to a scheduler tick
  std::uint64_t switches = 0;  // how often it has been given a CPU

  bool operator==(const ThreadActivity&) const = default;
};

// Keeps a thread's files in /proc open where the limit allows, so that asking again is cheap.
class ThreadProbe {
 public:
  ThreadProbe(Pid pid, Tid tid);

  // Nothing once the thread has gone.
  std::optional<ThreadActivity> activity() const;
  // Whether it has a CPU or wants one.
  bool is_runnable() const;

 private:
  Pid pid_;
  Tid tid_;
  Descriptor schedule_;
  mutable Descriptor status_;
};

// Up to `limit` bytes from that address, stopping at the end of the mapping.
std::string read_stack(Tid tid, std::uint64_t stack_pointer, std::size_t limit);

}  // namespace prof::platform
