#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/ids.h"

// What probes measured. None of it comes from samples.
namespace prof {

// One call that was timed.
struct TimedCall {
  std::chrono::nanoseconds start{};
  std::chrono::nanoseconds length{};  // from its entry to its exit, with all the probes inside it
  std::uint64_t duration_ns = 0;      // as its function's histogram has it
  Tid tid{};

  bool operator==(const TimedCall&) const = default;
};

// How long the calls that returned took, with their own probes' cost still in.
struct Latency {
  // The number of calls by the shortest time of their bucket, in nanoseconds. A bucket is 1/32 of that wide, or 1 ns.
  std::map<std::uint64_t, std::uint64_t> buckets;
  std::uint64_t total_ns = 0;
  std::uint64_t longest_ns = 0;
  std::uint64_t inner_probes_ns = 0;  // the estimated cost of the probes inside them, which has been taken off already
  // Some of the slowest. Held against the buckets, they tell from what duration on they are all of them.
  std::vector<TimedCall> slowest;

  bool operator==(const Latency&) const = default;
};

struct ProbedFunction {
  FrameId entry{};
  std::string skip_reason;  // why it was not probed; empty if it was
  std::uint64_t calls = 0;
  std::map<FrameId, std::uint64_t> callers;  // by return address; empty where the system does not tell
  std::optional<Latency> latency;
  std::uint64_t dropped_timings = 0;  // calls that were counted, and not timed because a table was full

  bool operator==(const ProbedFunction&) const = default;
};

struct CallCounts {
  struct Interval {
    std::chrono::nanoseconds from{};
    std::chrono::nanoseconds to{};
    // Before format 1.2 these were not kept, and an interval is taken to cover them all.
    std::optional<Pid> pid;
    std::optional<ModuleId> module;

    bool operator==(const Interval&) const = default;
  };

  std::vector<ProbedFunction> functions;
  std::vector<Interval> intervals;  // when the probes were in place
  bool is_from_first_call = false;  // the host was held at every load, so no call was missed
  std::uint64_t cost_ns = 0;        // what probing adds to each call
  std::uint64_t bias_ns = 0;        // the part of that which falls inside a measured latency
  bool is_timed = false;

  bool operator==(const CallCounts&) const = default;
};

}  // namespace prof
