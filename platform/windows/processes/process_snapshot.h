#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/profile/profile.h"

namespace prof::platform {

struct SnapshotEntry {
  Pid pid{};
  Pid parent{};  // it may have ended, and its ID be another's
  std::uint64_t birth = 0;
  std::string name;
  CpuTime cpu;
};

// Every process of the machine, without opening any. It takes milliseconds, because it also lists every thread.
std::vector<SnapshotEntry> take_process_snapshot();

}  // namespace prof::platform
