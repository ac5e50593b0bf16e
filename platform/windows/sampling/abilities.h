#pragma once

#include <cstdint>
#include <optional>

#include "core/record/polling/system_traits.h"
#include "platform/windows/win32.h"

// What this Windows tells of a thread without stopping it. Wine has none of this.
namespace prof::platform {

struct ThreadStatus {
  ThreadState state{};
  std::uint64_t switches = 0;
};

std::optional<ThreadStatus> query_status(HANDLE thread);

// Finds out by trying, on prof's own threads. That takes a few milliseconds.
class Abilities {
 public:
  Abilities();

  const WindowsAbilities& found() const { return found_; }
  // Nothing unless cycles can be turned into time.
  std::optional<Nanoseconds> cycle_time_of_thread(HANDLE thread) const;
  std::optional<Nanoseconds> cycle_time_of_process(HANDLE process) const;

 private:
  void calibrate_cycles();

  WindowsAbilities found_;
  std::optional<double> nanoseconds_per_cycle_;
};

}  // namespace prof::platform
