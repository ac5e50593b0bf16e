#include "core/calls/call_tally.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/letters.h"
#include "core/calls/slowest_calls.h"
#include "core/profile/latency.h"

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

// A recording has one cost and one bias, but its probes can be of several techniques. The cost is their mean over the
// calls, and the bias is that of the first that timed any.
void add_probe_costs(CallCounts& counts, const CallsCounted& counted) {
  double earlier_calls = 0;
  double new_calls = 0;
  for (const ProbedFunction& function : counts.functions) earlier_calls += static_cast<double>(function.calls);
  for (const auto& [address, reading] : counted.functions) new_calls += static_cast<double>(reading.calls);
  const double weight = earlier_calls == 0 ? 1 : new_calls / (earlier_calls + new_calls);
  counts.cost_ns =
      std::llround(std::lerp(static_cast<double>(counts.cost_ns), static_cast<double>(counted.cost_ns), weight));
  if (!counts.is_timed) counts.bias_ns = counted.bias_ns;
  counts.is_timed = counts.is_timed || counted.is_timed;
}

// Probes can be in before sampling starts. The part of a call that lies before then is cut off.
void count_from(TimePoint start, std::vector<TimedCall>& calls) {
  for (TimedCall& call : calls) {
    const Nanoseconds from = call.start - start.time_since_epoch();
    const Nanoseconds to = std::max(from + call.length, Nanoseconds{});
    call.start = std::max(from, Nanoseconds{});
    call.length = std::max(to - call.start, Nanoseconds{});
  }
}

}  // namespace

void add_counted_calls(Profile& profile, Interner& interner, const CallsCounted& counted, CallCounts::Interval interval,
                       TimePoint start, const std::function<Frame(std::uint64_t)>& bind) {
  CallCounts& counts = profile.calls;
  counts.is_from_first_call = counted.is_from_first_call;
  add_probe_costs(counts, counted);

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
    function.dropped_timings += reading.dropped_timings;
    if (!reading.latency) continue;
    Latency latency = with_bias(*reading.latency, counted.bias_ns, counts.bias_ns);
    count_from(start, latency.slowest);
    add_latency(function.latency ? *function.latency : function.latency.emplace(), latency);
  }
  limit_slowest_calls(counts.functions);
}

void limit_slowest_calls(std::vector<ProbedFunction>& functions) {
  std::vector<std::vector<TimedCall>*> lists;
  for (ProbedFunction& function : functions) {
    if (function.latency && !function.latency->slowest.empty()) lists.push_back(&function.latency->slowest);
  }
  const std::size_t room = SlowestCalls::room_for_each(lists.size());
  for (std::vector<TimedCall>* calls : lists) {
    // The slack saves sorting a long list for each of many short processes.
    if (calls->size() <= room + room / 4) continue;
    SlowestCalls::trim(*calls, room);
    calls->shrink_to_fit();
  }
}

}  // namespace prof
