#include "core/calls/call_tally.h"

#include <algorithm>

#include "core/base/text/letters.h"

namespace prof {
namespace {

// The sampler can know the same file by another spelling of its path.
ModuleId module_id(const Profile& profile, Interner& interner, const Module& module) {
  std::optional<ModuleId> best;
  for (const ModuleId id : profile.modules.ids()) {
    const Module& known = profile.modules[id];
    if (is_same_build(known, module) && lower_case(known.name()) == lower_case(module.name()) &&
        (!best || known.path == module.path))
      best = id;
  }
  return best ? *best : interner.intern(module);
}

void add_latency(std::optional<Latency>& sum, const Latency& more) {
  if (!sum) sum.emplace();
  for (const auto& [low, calls] : more.buckets) sum->buckets[low] += calls;
  sum->total_ns += more.total_ns;
  sum->inner_probes_ns += more.inner_probes_ns;
  sum->longest_ns = std::max(sum->longest_ns, more.longest_ns);
}

}  // namespace

void add_counted_calls(Profile& profile, Interner& interner, const CallsCounted& counted, CallCounts::Interval interval,
                       const std::function<Frame(std::uint64_t)>& bind) {
  CallCounts& counts = profile.calls;
  counts.is_from_first_call = counted.is_from_first_call;
  counts.cost_ns = counted.cost_ns;
  counts.bias_ns = counted.bias_ns;
  counts.is_timed = counted.is_timed;

  const ModuleId module = module_id(profile, interner, counted.module);
  interval.module = module;
  counts.intervals.push_back(interval);
  std::map<FrameId, std::size_t> positions;
  for (const ProbedFunction& function : counts.functions) positions.emplace(function.entry, positions.size());
  for (const auto& [address, reading] : counted.functions) {
    const FrameId entry = interner.intern(Frame{module, address, address});
    if (positions.emplace(entry, positions.size()).second) counts.functions.push_back({entry});
    ProbedFunction& function = counts.functions[positions[entry]];
    if (!reading.skip_reason.empty()) function.skip_reason = reading.skip_reason;
    function.calls += reading.calls;
    for (const auto& [caller, calls] : reading.own_callers)
      function.callers[interner.intern(Frame{module, caller, {}, true})] += calls;
    for (const auto& [caller, calls] : reading.other_callers) function.callers[interner.intern(bind(caller))] += calls;
    if (reading.latency) add_latency(function.latency, *reading.latency);
  }
}

}  // namespace prof
