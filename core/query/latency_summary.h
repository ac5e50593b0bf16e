#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/query/functions.h"

// What may be said of how long one function's calls took.
namespace prof {

// In microseconds, without the probes' own cost.
struct LatencySummary {
  std::uint64_t count = 0;
  double mean = 0;
  double p50 = 0;
  double p99 = 0;
  double p999 = 0;
  double max = 0;
};

// Nothing if no call was timed, or if the times are mostly the cost of the probes inside the calls.
std::optional<LatencySummary> summarise_latency(const ProbedFunction& probed, const CallCounts& counts);
// Why there is nothing; otherwise empty.
std::string why_not_timed(const ProbedFunction& probed, const CallCounts& counts, const Functions& functions);

// The calls that were counted, but neither timed nor dropped.
std::uint64_t ends_not_seen(const ProbedFunction& probed);

// One bar of a histogram that has one for each doubling of time, from where the probes' own noise ends.
struct LatencyBar {
  double from_us = 0;
  double to_us = 0;
  std::uint64_t calls = 0;
};
// Empty bars are left out.
std::vector<LatencyBar> latency_bars(const Latency& latency, std::uint64_t bias_ns);

}  // namespace prof
