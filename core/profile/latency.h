#pragma once

#include <cstdint>

#include "core/profile/calls.h"

// Arithmetic on a Latency. Its times still hold the probes' own bias, and so do all of these.
namespace prof {

// The shortest time of the bucket that holds this one: its six highest significant bits.
std::uint64_t bucket_of(std::uint64_t time_ns);
// The longest time of that bucket.
std::uint64_t bucket_end(std::uint64_t time_ns);

std::uint64_t timed_calls(const Latency& latency);

// Every timed call that took longer than this is in `slowest`. It is worked out from the buckets, which have all the
// calls, so it holds however a call came to be missing. It is 0 if none is.
std::uint64_t all_kept_above_ns(const Latency& latency);

// What probes with a bias of `to_ns` would have measured. A call that is missing from `slowest` stays so.
Latency with_bias(const Latency& latency, std::uint64_t from_ns, std::uint64_t to_ns);

// The two must have the same bias. The lists of slowest calls are joined, and not cut.
void add_latency(Latency& sum, const Latency& more);

}  // namespace prof
