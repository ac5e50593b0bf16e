#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "core/base/clock.h"

namespace prof {

// The target chooses a name, which is stored in the recording, so its length needs some bound.
inline constexpr std::size_t longest_jit_name = 4096;

// One copy of a function, as a perf map or a jitdump lists it.
struct JitFunction {
  AddressRange range;
  std::string name;
  // It took its place at some time between these two, which are the same where the runtime has told the time.
  TimePoint earliest;
  TimePoint latest;
  TimePoint gone_by = TimePoint::max();  // when a whole list was found to lack it
  // The offsets of a jitdump's records about it; 0 for one that it lacks.
  std::uint64_t lines_record = 0;
  std::uint64_t unwind_record = 0;
};

// In the order in which they were made.
using JitFunctions = std::vector<JitFunction>;

}  // namespace prof
