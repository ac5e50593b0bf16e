#pragma once

#include <map>

#include "core/profile/profile.h"

namespace prof::platform {

// Adds up the time that processes spend in the kernel. That of a process that is reaped by another is counted up to
// the last reading.
class SystemTime {
 public:
  // `with_children` also counts those that it waits for, which is right only if all of them are sampled.
  void watch(Pid pid, bool with_children);

  // Reads the processes' clocks. What they gained since the last reading is dropped unless `counts` is set.
  Nanoseconds read(bool counts);

 private:
  struct Watched {
    bool with_children = false;
    std::uint64_t start_ticks = 0;
    Nanoseconds last{};
  };

  std::map<Pid, Watched> processes_;
  Nanoseconds total_{};
};

}  // namespace prof::platform
