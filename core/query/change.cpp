#include "core/query/change.h"

#include <algorithm>

#include "core/query/events.h"

namespace prof {
namespace {

// What one of the run's values adds to an amount for each unit of work.
double scale_of(const Run& run) { return Quantity{run.event}.amount(1) / run.work; }

std::optional<MetricId> event_of(const Run& run) {
  return run.event.empty() ? std::nullopt : find_event(*run.profile, run.event);
}

// For a run that has no sample to tell the weight of one.
double nominal_weight(const Run& run) {
  const Profile& profile = *run.profile;
  if (run.event.empty()) return static_cast<double>(profile.info.period().count());
  const std::optional<MetricId> event = event_of(run);
  return static_cast<double>(event ? profile.metrics[*event].period.value_or(1) : 1);
}

double unsampled_events(const Run& run) {
  const std::optional<MetricId> event = event_of(run);
  if (!event) return 0;
  const std::int64_t sampled = event_total(*run.profile, *event).sampled;
  return static_cast<double>(std::max<std::int64_t>(run.profile->metrics[*event].counted.value_or(0) - sampled, 0));
}

}  // namespace

void Tally::add(const Run& run, const Cost& cost) {
  const double scale = scale_of(run);
  const double time = Quantity{run.event}.amount(cost.value) / run.work;
  sum += time;
  squares += time * time;
  sampling_variance += cost.squares * scale * scale;
  sampled_runs += cost.samples > 0 ? 1 : 0;
}

ChangeTest::ChangeTest(const Sides& sides)
    : runs_{sides[0].size(), sides[1].size()},
      // A long wait is one heavy sample, but its length was measured. Only the other runs can say how much it varies.
      has_exact_waits_(has_several_runs() &&
                       first_selection(sides[0]).filter().measure.value_or(Measure::Running) != Measure::Running) {
  for (const std::size_t side : {0, 1}) {
    const auto runs = static_cast<double>(runs_[side]);
    for (const Run& run : sides[side]) {
      const Cost all = run.selection && !has_exact_waits_ ? run.selection->total() : Cost{};
      const double weight = all.value > 0 ? all.squares / static_cast<double>(all.value) : nominal_weight(run);
      usual_weights_[side] += weight * scale_of(run) / (runs * runs);
      unsampled_[side] += unsampled_events(run) * scale_of(run) / runs;
    }
  }
}

Observation ChangeTest::observe(const Tallies& tallies, std::size_t side) const {
  const Tally& tally = tallies[side];
  const auto runs = static_cast<double>(runs_[side]);
  Observation observation{.runs = runs_[side], .mean = tally.sum / runs, .sample_weight = usual_weights_[side]};
  if (runs > 1) observation.variance = std::max(0.0, tally.squares - tally.sum * observation.mean) / (runs - 1);
  // Samples of unequal weights have the noise of fewer, heavier ones.
  if (tally.sum > 0 && !has_exact_waits_) observation.sample_weight = tally.sampling_variance / tally.sum / runs;
  return observation;
}

double ChangeTest::size_of(const Tallies& tallies) const {
  return (observe(tallies, 0).mean + observe(tallies, 1).mean) / 2;
}

// If one side has more events in no sample, as it does when its threads are shorter, they could all belong here.
RatioInterval ChangeTest::allowing_for_unsampled(RatioInterval interval, double before, double after) const {
  const double excess = unsampled_[1] - unsampled_[0];
  if (excess > 0 && before > 0) interval.high += excess / before;
  if (excess < 0 && after > 0 && interval.low > 0) interval.low = 1 / (1 / interval.low - excess / after);
  return interval;
}

Change ChangeTest::judge(const Tallies& tallies, double alpha) const {
  const Observation before = observe(tallies, 0);
  const Observation after = observe(tallies, 1);
  Change change{before.mean, after.mean};
  // Time that no sample saw varies with how sampling went, and proves nothing by itself.
  if (tallies[0].sampled_runs + tallies[1].sampled_runs == 0) return change;
  if (before.sample_weight <= 0 || after.sample_weight <= 0) return change;
  RatioInterval interval = interval_by_samples(before, after, alpha);
  if (has_several_runs()) {
    const RatioInterval by_runs = interval_by_runs(before, after, alpha);
    interval = {std::min(interval.low, by_runs.low), std::max(interval.high, by_runs.high)};
  }
  interval = allowing_for_unsampled(interval, before.mean, after.mean);
  if (has_several_runs() && before.mean > 0) change.interval = interval;
  change.is_significant = interval.excludes_one();
  return change;
}

Change ChangeTest::judge_selection(const Tallies& tallies) const {
  return judge(tallies, has_several_runs() ? 1 - selection_confidence : family_alpha);
}

}  // namespace prof
