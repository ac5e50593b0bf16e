#include "core/query/change.h"

#include <algorithm>

namespace prof {
namespace {

constexpr double seconds_per_nanosecond = 1e-9;

}  // namespace

void Tally::add(const Run& run, const Cost& cost) {
  const double scale = seconds_per_nanosecond / run.work;
  const double time = cost.seconds() / run.work;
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
      const double nanoseconds = all.value > 0 ? all.squares / static_cast<double>(all.value)
                                               : static_cast<double>(run.profile->info.period().count());
      usual_weights_[side] += nanoseconds * seconds_per_nanosecond / run.work / (runs * runs);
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
    if (before.mean > 0) change.interval = interval;
  }
  change.is_significant = interval.excludes_one();
  return change;
}

Change ChangeTest::judge_selection(const Tallies& tallies) const {
  return judge(tallies, has_several_runs() ? 1 - selection_confidence : family_alpha);
}

}  // namespace prof
