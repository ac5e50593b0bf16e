#include "core/query/call_counts.h"

#include <algorithm>
#include <bit>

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

}  // namespace

MeasuredCalls::MeasuredCalls(const Selection& selection) : bias_ns_(selection.profile().calls.bias_ns) {
  const Filter& filter = selection.filter();
  const Functions& functions = selection.functions();
  const std::vector<ProbedFunction>& probed = selection.profile().calls.functions;
  if (probed.empty()) return;
  if (filter.from_seconds || filter.to_seconds || !std::ranges::all_of(selection.resolved().threads, std::identity())) {
    why_blank_ = "calls are left blank: they were not counted by time, thread or process";
    return;
  }
  if (!filter.functions.empty()) why_blank_ = "calls are given only for the functions that --function names";

  for (const ProbedFunction& function : probed) {
    const FunctionId id = functions.host_of(function.entry);
    if (!selection.shows(*functions[id].module) || !(filter.functions.empty() || selection.resolved().functions[id]))
      continue;
    functions_[id] = &function;
    for (const auto& [frame, calls] : function.callers) {
      const PlaceId caller =
          filter.keeps_inlined ? functions.places_of(frame).back() : functions.places_of(frame).front();
      arcs_[{functions[caller].function, id}] += calls;
    }
  }
}

std::optional<std::uint64_t> MeasuredCalls::calls(FunctionId function) const {
  const auto found = functions_.find(function);
  if (found == functions_.end() || !found->second->skip_reason.empty()) return std::nullopt;
  return found->second->calls;
}

std::optional<LatencySummary> MeasuredCalls::latency(FunctionId function) const {
  const auto found = functions_.find(function);
  if (found == functions_.end() || !found->second->latency) return std::nullopt;
  const Latency& latency = *found->second->latency;
  std::uint64_t count = 0;
  for (const auto& bucket : latency.buckets) count += bucket.second;
  if (count == 0) return std::nullopt;
  const auto microseconds = [&](double ns) { return std::max(ns - static_cast<double>(bias_ns_), 0.0) / 1000; };
  return LatencySummary{count, microseconds(static_cast<double>(latency.total_ns) / static_cast<double>(count)),
                        microseconds(quantile_ns(latency, count, 0.5)), microseconds(quantile_ns(latency, count, 0.99)),
                        microseconds(static_cast<double>(latency.longest_ns))};
}

}  // namespace prof
