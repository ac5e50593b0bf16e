#pragma once

#include <cstddef>

// How far chance alone can move the ratio of two times.
namespace prof {

// One time on one side of a comparison, in seconds for each unit of work.
struct Observation {
  std::size_t runs = 1;
  double mean = 0;
  double variance = 0;       // between the runs; 0 if there is only one
  double sample_weight = 0;  // what one sample adds to the mean
};

// A confidence interval for after / before.
struct RatioInterval {
  double low = 0;
  double high = 0;  // may be infinite

  bool excludes_one() const { return low > 1 || high < 1; }
};

// In both, `alpha` is the chance that the interval misses the true ratio.

// Allows for sampling noise alone. Given the number of samples on both sides together, each falls on one side or the
// other like a weighted coin, so this is the Clopper-Pearson interval of that coin.
RatioInterval interval_by_samples(const Observation& before, const Observation& after, double alpha);

// Allows for the noise between runs: Fieller's interval, which is a t-test of each ratio. It takes the runs to be
// independent, and their times to be roughly normal. At least one side must have several runs.
RatioInterval interval_by_runs(const Observation& before, const Observation& after, double alpha);

}  // namespace prof
