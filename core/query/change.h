#pragma once

#include <array>
#include <optional>

#include "core/query/runs.h"
#include "core/query/significance.h"

// How one time differs between the two sides of a diff, and whether that is more than noise.
namespace prof {

// A time before and after, in seconds for each unit of work; or likewise a count of events. Each is the mean of its
// side's runs.
struct Change {
  double before = 0;
  double after = 0;
  bool is_significant = false;
  // Only with several runs, as one a side says nothing of the noise between them, and only if there was time before.
  // The change is significant when this excludes 1.
  std::optional<RatioInterval> interval;

  double difference() const { return after - before; }
  // Nothing if there was no time before.
  std::optional<double> percent() const {
    return before > 0 ? std::optional(100 * difference() / before) : std::nullopt;
  }
  // The test of `diff --fail-above`. Time that is new has grown by more than any percentage.
  bool grew_significantly_by(double least_percent) const {
    return is_significant && after > before * (1 + least_percent / 100);
  }
};

// One time, added up over the runs of a side, in seconds for each unit of work. A run that is not added counts as zero.
struct Tally {
  double sum = 0;
  double squares = 0;            // of each run's time
  double sampling_variance = 0;  // of `sum`
  std::size_t sampled_runs = 0;

  // Takes all that the run has of this time.
  void add(const Run& run, const Cost& cost);
  bool operator==(const Tally&) const = default;
};
using Tallies = std::array<Tally, 2>;

// The chance of a false alarm that a family of tests may take together, such as those of all functions' own times.
inline constexpr double family_alpha = 0.015;
// Of the whole selection's interval. A stricter one would miss too many regressions in five noisy runs a side.
inline constexpr double selection_confidence = 0.95;

// With one run a side, a change is significant if it is beyond sampling noise. With more, it must also be beyond the
// noise between the runs. That includes sampling noise, but small counts often agree by luck.
class ChangeTest {
 public:
  explicit ChangeTest(const Sides& sides);

  Observation observe(const Tallies& tallies, std::size_t side) const;
  // The mean of the time before and the time after. It says nothing of the change, so a family of tests can share its
  // alpha by it: then a thousand tiny functions do not blunt the test of a large one.
  double size_of(const Tallies& tallies) const;
  // `alpha` is the chance of a false alarm.
  Change judge(const Tallies& tallies, double alpha) const;
  Change judge_selection(const Tallies& tallies) const;

 private:
  RatioInterval allowing_for_unsampled(RatioInterval interval, double before, double after) const;
  bool has_several_runs() const { return runs_[0] > 1 || runs_[1] > 1; }

  std::array<std::size_t, 2> runs_{};
  std::array<double, 2> usual_weights_{};  // for a time that has no sample to tell its own
  std::array<double, 2> unsampled_{};      // events that the counter has and no sample does, in a mean run
  bool has_exact_waits_ = false;
};

}  // namespace prof
