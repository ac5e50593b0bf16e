#pragma once

#include <cstdint>

#include "platform/linux/probes/uprobes.h"

namespace prof::platform {

// What uprobes do to a function that is empty.
struct UprobeCost {
  std::int64_t added_ns = 0;  // to each call, as its caller sees it
  std::int64_t bias_ns = 0;   // its measured latency; 0 unless calls are timed
};

// By how the kernel runs the instruction at the function's entry.
struct UprobeCosts {
  UprobeCost emulated;
  UprobeCost stepped;
};

// Probes two functions of prof's own and calls them, which takes about a tenth of a second. Throws Error if the probes
// cannot be placed, or miscount.
UprobeCosts measure_uprobe_costs(const UprobeSupport& support, bool times_calls);

}  // namespace prof::platform
