#include "core/query/call_counts.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/profile/count_notes.h"
#include "core/query/lines.h"

namespace prof {

MeasuredCalls::MeasuredCalls(const Selection& selection) : selection_(selection) {
  const Filter& filter = selection.filter();
  const Functions& functions = selection.functions();
  const std::vector<ProbedFunction>& probed = selection.profile().calls.functions;
  if (probed.empty()) return;
  if (filter.slower_than) {
    why_blank_ = "calls are left blank: counts and latencies are of all calls; --view slow lists the slow ones";
  } else if (filter.from_seconds || filter.to_seconds ||
             !std::ranges::all_of(selection.resolved().threads, std::identity())) {
    why_blank_ = "calls are left blank: they were not counted by time, thread or process";
  }
  is_all_blank_ = !why_blank_.empty();
  if (is_all_blank_) return;
  if (!filter.functions.empty()) why_blank_ = "calls are given only for the functions that --function names";

  for (const ProbedFunction& function : probed) {
    const FunctionId id = functions.host_of(function.entry);
    if (!selection.shows(id) || !(filter.functions.empty() || selection.resolved().functions[id])) continue;
    functions_[id] = &function;
    for (const auto& [frame, calls] : function.callers) {
      // A count knows only the frame that made the call, which may have no line of the user's.
      const std::span<const PlaceId> places = selection.places_of(frame);
      const auto caller =
          std::find_if(places.rbegin(), places.rend(), [&](PlaceId place) { return !selection.hides(place); });
      if (caller != places.rend()) arcs_[{functions[*caller].function, id}] += calls;
    }
  }
  find_incomplete();
}

void MeasuredCalls::find_incomplete() {
  const Profile& profile = selection_.profile();
  const CountCoverage coverage(profile);
  Table<ModuleId, bool> was_missed(profile.modules.size());
  Nanoseconds uncounted{};
  for (const Sample& sample : profile.samples) {
    if (sample.metric != running_time) continue;
    const std::vector<ModuleId> modules = coverage.uncounted_in(sample);
    for (const ModuleId module : modules) was_missed[module] = true;
    if (!modules.empty()) uncounted += sample.duration();
  }

  const Table<FunctionId, bool> is_sampled = sampled_functions(selection_);
  for (const auto& [id, function] : functions_) {
    if (!function->skip_reason.empty()) continue;
    const bool ran_uncalled = function->calls == 0 && is_sampled[id];
    if (!profile.calls.is_from_first_call || was_missed[profile.frames[function->entry].module] || ran_uncalled)
      incomplete_.insert(id);
  }
  if (incomplete_.empty()) return;
  doubt_ = "call counts may be too low: ";
  if (uncounted > Nanoseconds{}) {
    doubt_ += fmt::format(
        "the module ran for {:.3f} s at times, or in processes, that had no probes; time for each call leaves that out",
        to_seconds(uncounted));
  } else {
    doubt_ += profile.calls.is_from_first_call
                  ? "some functions have samples but no calls, so they were entered past their probes"
                  : "the probes were not in place for all of the recording";
  }
}

std::string MeasuredCalls::calls_text(FunctionId function) const {
  const std::optional<std::uint64_t> count = calls(function);
  return count ? std::to_string(*count) + (is_complete(function) ? "" : "+") : "";
}

std::string MeasuredCalls::why_not_timed(FunctionId function) const {
  const auto found = functions_.find(function);
  if (found == functions_.end()) return {};
  return prof::why_not_timed(*found->second, selection_.profile().calls, selection_.functions());
}

std::optional<std::uint64_t> MeasuredCalls::calls(FunctionId function) const {
  const auto found = functions_.find(function);
  if (found == functions_.end() || !found->second->skip_reason.empty()) return std::nullopt;
  return found->second->calls;
}

std::optional<LatencySummary> MeasuredCalls::latency(FunctionId function) const {
  const auto found = functions_.find(function);
  return found == functions_.end() ? std::nullopt : summarise_latency(*found->second, selection_.profile().calls);
}

std::string how_to_get_counts(const Profile& profile, const std::string& advice) {
  const auto note = std::ranges::find_if(profile.totals.notes, [](const std::string& text) {
    return text.starts_with(calls_not_counted) || text.starts_with(counts_left_out);
  });
  return note == profile.totals.notes.end() || !profile.calls.functions.empty() ? advice : *note;
}

}  // namespace prof
