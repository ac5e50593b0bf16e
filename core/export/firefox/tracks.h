#pragma once

#include <optional>
#include <vector>

#include "core/query/selection.h"

namespace prof::firefox {

// A stretch of a thread's time with one stack, which becomes one sample. The viewer draws a sample from its time until
// the next one's, and counts all of its weight for any range that holds its time.
struct Slice {
  Nanoseconds start{};
  Nanoseconds length{};
  StackId stack{};
  std::uint32_t cut_after = 0;  // see StackTotal
  bool is_waiting = false;
  std::int64_t events = 0;  // if the selection measures an event. The slice then has no length

  Nanoseconds end() const { return start + length; }
};

// One thread's row of the timeline.
struct Track {
  std::optional<ThreadId> thread;  // nothing for one that made timed calls, and was never sampled
  Tid tid{};
  std::vector<Slice> slices;    // by their start
  std::vector<SlowCall> calls;  // likewise
  Cost cost;
};

// For each thread that the selection has samples or timed calls of.
//
// A sample of running time starts when it was taken, so that it lies inside the call that it was taken in. A wait is
// dated by its end and can be long, so it is cut into slices: a range inside it then gets its share.
std::vector<Track> tracks_of(const Selection& selection);

}  // namespace prof::firefox
