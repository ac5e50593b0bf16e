#pragma once

#include <cstdint>

#include "core/profile/module.h"

// CPU time that the system's clocks counted and no sample saw. A profile holds it as entries among its samples, whose
// only frame is in the module below, so that it has a thread and a time, and every view and export gives it a row.
namespace prof {

// The frame's address. The values are stored in recordings.
enum class UnseenCause : std::uint8_t {
  BetweenSamples = 0,  // a known thread ran between two samples, or woke while it was not being watched closely
  ShortThreads = 1,    // threads that ended before they were sampled, or before their clocks were read
  ShortProcesses = 2,  // likewise, children
  KernelTime = 3,      // the sampler was not allowed to sample the kernel
  LostSamples = 4,
  Refused = 5,      // the system would not let the process be sampled
  Throttled = 6,    // the kernel held the rate down
  AroundWaits = 7,  // kernel time of threads that were only ever found blocked; some is the cost of stopping them
  Exiting = 8,      // the kernel was freeing what an ended process had held
};

inline Module unseen_module() { return {UnseenOrigin{}, "[unseen]"}; }

}  // namespace prof
