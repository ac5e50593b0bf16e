#include "core/calls/placements.h"

#include <algorithm>
#include <map>

#include "core/profile/count_notes.h"

namespace prof {
namespace {

// The commonest reason, if every probe of the plan was left out of the process.
std::optional<std::string> why_none_was_placed(const ProbePlan& plan, const std::vector<SiteReading>& readings) {
  std::map<std::string, std::size_t> reasons;
  for (std::size_t index = 0; index < readings.size(); ++index) {
    if (std::holds_alternative<SkippedSite>(plan.sites[index].probe)) continue;
    if (readings[index].skip_reason.empty()) return std::nullopt;
    ++reasons[readings[index].skip_reason];
  }
  if (reasons.empty()) return std::nullopt;
  return std::ranges::max_element(reasons, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

bool Placements::covers(Pid pid, const LoadedCode& code) const {
  return std::ranges::any_of(placements_, [&](const Placement& placement) {
    const bool is_any_load = !placement.probes || placement.probes->covers_every_load();
    return placement.pid == pid && !placement.is_left_to_forks && placement.code.path == code.path &&
           placement.code.version == code.version && (is_any_load || placement.code.base == code.base);
  });
}

std::vector<Pid> Placements::pids() const {
  std::vector<Pid> all;
  for (const Placement& placement : placements_) all.push_back(placement.pid);
  return all;
}

void Placements::add(Placement placement) {
  if (placement.probes)
    events_.push({placement.since, CountingBegan{placement.pid, placement.probes->inheritable_code()}});
  placements_.push_back(std::move(placement));
}

std::vector<Pid> Placements::collect_departed(const std::function<bool(const Placement&)>& is_chosen,
                                              const std::function<bool(const Placement&)>& has_left) {
  std::vector<Pid> departed;
  placements_.remove_if([&](Placement& placement) {
    PlacedProbes* probes = placement.probes.get();
    if (!is_chosen(placement)) return false;
    if (!placement.is_left_to_forks) {
      if ((!probes || probes->is_in_place()) && !has_left(placement)) return false;
      departed.push_back(placement.pid);
      if (probes) probes->remove();
    }
    placement.is_left_to_forks = probes && probes->is_used_by_forks();
    if (!placement.is_left_to_forks) collect(placement);
    return !placement.is_left_to_forks;
  });
  return departed;
}

void Placements::collect_all() {
  // All come out first, because a parent and its forked children add to the same counts.
  for (const Placement& placement : placements_) {
    if (placement.probes) placement.probes->remove();
  }
  for (Placement& placement : placements_) collect(placement);
  placements_.clear();
}

void Placements::drain() {
  for (const Placement& placement : placements_) {
    if (placement.probes) placement.probes->drain();
  }
}

void Placements::collect(Placement& placement) {
  if (!placement.probes) return;
  const TimePoint now = time_.now();
  CallsCounted counted{.pid = placement.pid,
                       .module = placement.plan->module,
                       .since = placement.since,
                       .is_from_first_call = is_from_first_call_,
                       .cost_ns = placement.prober->cost_ns(),
                       .bias_ns = placement.prober->bias_ns(),
                       .is_timed = placement.prober->times_calls(),
                       .inheritable_code = placement.probes->inheritable_code()};
  std::vector<SiteReading> readings = std::exchange(placement.probes, nullptr)->take();
  if (const std::optional<std::string> reason = why_none_was_placed(*placement.plan, readings))
    events_.push({now, Noted{not_counted(*reason)}});
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const ProbeSite& site = placement.plan->sites[index];
    if (const auto* skipped = std::get_if<SkippedSite>(&site.probe)) readings[index].skip_reason = skipped->reason;
    if (readings[index].calls > 0) overhead_.add_calls(site.name, readings[index].calls);
    counted.functions.emplace_back(site.entry, std::move(readings[index]));
  }
  overhead_.add_probed_time(now - placement.since);
  highest_cost_ns_ = std::max(highest_cost_ns_, counted.cost_ns);
  events_.push({now, std::move(counted)});
}

}  // namespace prof
