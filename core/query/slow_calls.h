#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/query/filter.h"

namespace prof {

struct SlowCall {
  FunctionId function{};
  Tid tid{};
  Nanoseconds start{};
  Nanoseconds length{};    // from its entry to its exit, with the probes inside it
  Nanoseconds duration{};  // without any probe's cost, as latencies are given

  Nanoseconds end() const { return start + length; }
};

struct TimedFunction {
  FunctionId function{};
  std::uint64_t timed_calls = 0;
  std::uint64_t kept_calls = 0;
  std::uint64_t untimed_calls = 0;  // any of which may have been slow
  Nanoseconds longest{};
  Nanoseconds lowest_threshold{};  // every timed call that took longer was kept
};

// The single calls that a recording kept, as far as a filter chooses them.
struct SlowCalls {
  struct Untimed {
    FunctionId function{};
    std::string reason;
  };

  std::vector<SlowCall> calls;           // slowest first
  std::vector<TimedFunction> functions;  // by their longest call
  std::vector<Untimed> untimed;          // functions that were called or could not be probed, and have no latency
};

// With --slower-than, throws Error unless the recording has every timed call that the filter asks for.
SlowCalls find_slow_calls(const Profile& profile, const Functions& functions, const Filter& filter,
                          const ResolvedFilter& resolved);

// Throws Error if the recording has no timed calls.
void require_timed_calls(const Profile& profile);

}  // namespace prof
