#include "core/query/slow_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text/duration.h"
#include "core/base/text/function_name.h"
#include "core/base/text/shell_word.h"
#include "core/calls/slowest_calls.h"
#include "core/profile/latency.h"
#include "core/query/call_counts.h"
#include "core/query/latency_summary.h"

namespace prof {
namespace {

// Whether --thread, --process, --from and --to keep a call. One that is partly in the range is kept.
class CallFilter {
 public:
  CallFilter(const Profile& profile, const Filter& filter, const ResolvedFilter& resolved) : filter_(filter) {
    for (const ThreadId id : profile.threads.ids()) {
      if (resolved.threads[id]) tids_.insert(profile.threads[id].tid);
    }
  }

  bool keeps(const SlowCall& call) const {
    const bool takes_any_thread = filter_.threads.empty() && filter_.processes.empty();
    return (takes_any_thread || tids_.contains(call.tid)) &&
           (!filter_.slower_than || call.duration > *filter_.slower_than) &&
           (!filter_.from_seconds || to_seconds(call.end()) >= *filter_.from_seconds) &&
           (!filter_.to_seconds || to_seconds(call.start) < *filter_.to_seconds);
  }

 private:
  const Filter& filter_;
  std::set<Tid> tids_;
};

std::string how_to_time(const Functions& functions, FunctionId id) {
  return fmt::format("record with --time-calls {} --function {}", shell_word(functions.module_name(id)),
                     shell_word(base_name(functions[id].name)));
}

// Each typed name must mean some function that was timed.
void require_timed(const std::string& typed, const SlowCalls& found, const Profile& profile, const Functions& functions,
                   const ResolvedFilter& resolved) {
  const std::vector<FunctionId> meant = find_functions(typed, functions, resolved.chosen_modules);
  const auto is_meant = [&](FunctionId id) { return std::ranges::find(meant, id) != meant.end(); };
  if (std::ranges::any_of(found.functions, is_meant, &TimedFunction::function)) return;
  const std::string cause = fmt::format("--slower-than needs timed calls, and {} has none: ", typed);
  const char* list_them = "`prof report --view slow` shows which functions were timed";
  for (const ProbedFunction& probed : profile.calls.functions) {
    if (is_meant(functions.host_of(probed.entry)))
      throw Error(cause + why_not_timed(probed, profile.calls, functions), list_them);
  }
  const auto own_code = std::ranges::find_if(meant, [&](FunctionId id) { return !functions[id].is_inlined; });
  if (own_code == meant.end()) throw Error(cause + "it was inlined, and an inlined copy has no entry", list_them);
  throw Error(cause + "it was not probed", how_to_time(functions, *own_code));
}

void require_all_kept(const SlowCalls& found, const Functions& functions, Nanoseconds threshold) {
  const TimedFunction& worst = *std::ranges::max_element(found.functions, {}, &TimedFunction::lowest_threshold);
  if (threshold >= worst.lowest_threshold) return;
  const std::string name = base_name(functions[worst.function].name);
  if (worst.kept_calls == 0) {
    const bool were_all_short = worst.longest < Nanoseconds(SlowestCalls::shortest_ns);
    throw Error(fmt::format("the recording keeps no single call of {}", name),
                were_all_short ? "calls under a microsecond are not kept; choose a function that calls it"
                               : how_to_time(functions, worst.function));
  }
  const std::string lowest = duration_text(rounded_up(worst.lowest_threshold));
  throw Error(fmt::format("the recording keeps all of {}'s calls only above {}, so --slower-than {} would miss some",
                          name, lowest, duration_text(threshold)),
              fmt::format("use --slower-than {} or more, or record fewer functions or a shorter run", lowest));
}

}  // namespace

void require_timed_calls(const Profile& profile) {
  if (profile.calls.is_timed) return;
  throw Error(profile.calls.functions.empty() ? "the recording has no timed calls"
                                              : "the recording's calls were counted, but not timed",
              how_to_get_counts(profile, "record with --time-calls MODULE"));
}

SlowCalls find_slow_calls(const Profile& profile, const Functions& functions, const Filter& filter,
                          const ResolvedFilter& resolved) {
  const CallCounts& counts = profile.calls;
  const auto without_bias = [&](std::uint64_t time_ns) {
    constexpr std::uint64_t longest_ns = std::uint64_t{1} << 61;  // a damaged file can hold any number
    return Nanoseconds(std::min(time_ns - std::min(time_ns, counts.bias_ns), longest_ns));
  };
  const CallFilter call_filter(profile, filter, resolved);
  SlowCalls found;
  for (const ProbedFunction& probed : counts.functions) {
    const FunctionId id = functions.host_of(probed.entry);
    const ModuleId module = profile.frames[probed.entry].module;
    const bool is_chosen = filter.functions.empty()
                               ? resolved.chosen_modules[module] && !resolved.excluded_modules[module]
                               : resolved.functions[id];
    if (!is_chosen) continue;
    const std::optional<LatencySummary> summary = summarise_latency(probed, counts);
    if (!summary || !probed.latency) {
      if (probed.calls > 0 || (!probed.skip_reason.empty() && !is_split_part(functions[id].name)))
        found.untimed.push_back({id, why_not_timed(probed, counts, functions)});
      continue;
    }
    const Latency& latency = *probed.latency;
    found.functions.push_back({.function = id,
                               .timed_calls = summary->count,
                               .kept_calls = latency.slowest.size(),
                               .untimed_calls = probed.calls - std::min(probed.calls, summary->count),
                               .longest = without_bias(latency.longest_ns),
                               .lowest_threshold = without_bias(all_kept_above_ns(latency))});
    for (const TimedCall& timed : latency.slowest) {
      const SlowCall call{id, timed.tid, timed.start, timed.length, without_bias(timed.duration_ns)};
      if (call_filter.keeps(call)) found.calls.push_back(call);
    }
  }
  std::ranges::stable_sort(found.calls, std::greater(), &SlowCall::duration);
  std::ranges::stable_sort(found.functions, std::greater(), &TimedFunction::longest);
  if (!filter.slower_than) return found;

  filter.check();
  require_timed_calls(profile);
  for (const std::string& typed : filter.functions) require_timed(typed, found, profile, functions, resolved);
  require_all_kept(found, functions, *filter.slower_than);
  return found;
}

}  // namespace prof
