#include "core/profile/latency.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace prof {
namespace {

using Buckets = std::map<std::uint64_t, std::uint64_t>;

std::uint64_t bucket_width(std::uint64_t time_ns) { return std::max<std::uint64_t>(std::bit_floor(time_ns) >> 5, 1); }

// The histogram of the calls that are not in `slowest`.
Buckets missing_calls(const Latency& latency) {
  Buckets missing = latency.buckets;
  for (const TimedCall& call : latency.slowest) {
    const auto bucket = missing.find(bucket_of(call.duration_ns));
    if (bucket != missing.end() && bucket->second > 0) --bucket->second;
  }
  std::erase_if(missing, [](const auto& bucket) { return bucket.second == 0; });
  return missing;
}

// Spreads calls evenly over the buckets of a range of times. Rounding favours the longer times, so the last bucket
// always gets one, and all_kept_above_ns() cannot come out too low.
void spread(Buckets& buckets, std::uint64_t calls, std::uint64_t shortest_ns, std::uint64_t longest_ns) {
  while (calls > 0) {
    const std::uint64_t low = bucket_of(longest_ns);
    std::uint64_t part = calls;
    if (low > shortest_ns) {
      const double share =
          static_cast<double>(longest_ns - low + 1) / static_cast<double>(longest_ns - shortest_ns + 1);
      part = std::min(calls, static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(calls))));
    }
    buckets[low] += part;
    calls -= part;
    longest_ns = low - 1;
  }
}

}  // namespace

std::uint64_t bucket_of(std::uint64_t time_ns) { return time_ns & ~(bucket_width(time_ns) - 1); }

std::uint64_t bucket_end(std::uint64_t time_ns) { return time_ns | (bucket_width(time_ns) - 1); }

std::uint64_t timed_calls(const Latency& latency) {
  std::uint64_t count = 0;
  for (const auto& [low, calls] : latency.buckets) count += calls;
  return count;
}

std::uint64_t all_kept_above_ns(const Latency& latency) {
  const Buckets missing = missing_calls(latency);
  return missing.empty() ? 0 : bucket_end(missing.rbegin()->first);
}

Latency with_bias(const Latency& latency, std::uint64_t from_ns, std::uint64_t to_ns) {
  if (from_ns == to_ns) return latency;
  const auto moved = [&](std::uint64_t time_ns, std::uint64_t calls = 1) {
    return std::max(time_ns + calls * to_ns, calls * from_ns) - calls * from_ns;
  };
  Latency result{.total_ns = moved(latency.total_ns, timed_calls(latency)),
                 .longest_ns = moved(latency.longest_ns),
                 .inner_probes_ns = latency.inner_probes_ns,
                 .slowest = latency.slowest};
  for (TimedCall& call : result.slowest) {
    call.duration_ns = moved(call.duration_ns);
    ++result.buckets[bucket_of(call.duration_ns)];
  }
  for (const auto& [low, calls] : missing_calls(latency))
    spread(result.buckets, calls, moved(low), moved(bucket_end(low)));
  return result;
}

void add_latency(Latency& sum, const Latency& more) {
  for (const auto& [low, calls] : more.buckets) sum.buckets[low] += calls;
  sum.total_ns += more.total_ns;
  sum.inner_probes_ns += more.inner_probes_ns;
  sum.longest_ns = std::max(sum.longest_ns, more.longest_ns);
  sum.slowest.insert(sum.slowest.end(), more.slowest.begin(), more.slowest.end());
}

}  // namespace prof
