#include "core/query/latency_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/base/text/function_name.h"
#include "core/base/text/shell_word.h"
#include "core/profile/latency.h"

namespace prof {
namespace {

// The time that this share of the calls kept to, taking each bucket's calls as spread evenly.
double quantile_ns(const Latency& latency, std::uint64_t count, double share) {
  double rank = share * static_cast<double>(count);
  for (const auto& [low, calls] : latency.buckets) {
    if (rank <= static_cast<double>(calls)) {
      const auto width = static_cast<double>(std::bit_floor(low) >> 5);
      return std::min(static_cast<double>(low) + width * rank / static_cast<double>(calls),
                      static_cast<double>(latency.longest_ns));
    }
    rank -= static_cast<double>(calls);
  }
  return static_cast<double>(latency.longest_ns);
}

// A probe's cost is measured apart from the target, and can be wrong by as much again.
bool is_mostly_noise(const Latency& latency) { return latency.inner_probes_ns > latency.total_ns / 4; }

}  // namespace

std::optional<LatencySummary> summarise_latency(const ProbedFunction& probed, const CallCounts& counts) {
  if (!probed.latency) return std::nullopt;
  const Latency& latency = *probed.latency;
  const std::uint64_t count = timed_calls(latency);
  if (count == 0 || is_mostly_noise(latency)) return std::nullopt;
  const auto microseconds = [&](double ns) { return std::max(ns - static_cast<double>(counts.bias_ns), 0.0) / 1000; };
  return LatencySummary{count,
                        microseconds(static_cast<double>(latency.total_ns) / static_cast<double>(count)),
                        microseconds(quantile_ns(latency, count, 0.5)),
                        microseconds(quantile_ns(latency, count, 0.99)),
                        microseconds(quantile_ns(latency, count, 0.999)),
                        microseconds(static_cast<double>(latency.longest_ns))};
}

std::string why_not_timed(const ProbedFunction& probed, const CallCounts& counts, const Functions& functions) {
  if (summarise_latency(probed, counts)) return {};
  if (!probed.skip_reason.empty()) return probed.skip_reason;
  if (!counts.is_timed) return "calls were only counted";
  if (probed.calls == 0) return "no call was counted";
  if (!probed.latency || !is_mostly_noise(*probed.latency)) {
    if (probed.dropped_timings == 0) return "the end of no call was seen";
    return fmt::format("{} timings were dropped because a table was full{}", probed.dropped_timings,
                       ends_not_seen(probed) > 0 ? ", and the end of no other call was seen" : "");
  }
  const FunctionId id = functions.host_of(probed.entry);
  if (std::ranges::any_of(probed.callers, [&](const auto& caller) { return functions.host_of(caller.first) == id; }))
    return "the probes of its recursive calls cost too much of its time";
  return fmt::format("the probes inside it cost too much of its time; record with --time-calls {} --function {}",
                     shell_word(functions.module_name(id)), shell_word(base_name(functions[id].name)));
}

std::uint64_t ends_not_seen(const ProbedFunction& probed) {
  const std::uint64_t ended = (probed.latency ? timed_calls(*probed.latency) : 0) + probed.dropped_timings;
  return probed.calls - std::min(ended, probed.calls);
}

std::vector<LatencyBar> latency_bars(const Latency& latency, std::uint64_t bias_ns) {
  constexpr std::uint64_t first_bar_ns = 512;
  std::map<std::uint64_t, std::uint64_t> calls_from;
  for (const auto& [low, calls] : latency.buckets)
    calls_from[low < bias_ns + first_bar_ns ? 0 : std::bit_floor(low - bias_ns)] += calls;
  std::vector<LatencyBar> bars;
  bars.reserve(calls_from.size());
  for (const auto& [low, calls] : calls_from)
    bars.push_back(
        {static_cast<double>(low) / 1000, static_cast<double>(std::max(2 * low, first_bar_ns)) / 1000, calls});
  return bars;
}

}  // namespace prof
