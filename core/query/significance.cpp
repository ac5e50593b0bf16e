#include "core/query/significance.h"

#include <algorithm>
#include <cmath>

namespace prof {
namespace {

double square(double value) { return value * value; }

// Both the binomial's and Student's tails are those of a beta distribution. This one works on the odds x / (1 - x),
// which keep their precision at both ends.
class BetaDistribution {
 public:
  BetaDistribution(double a, double b)
      : a_(a), b_(b), log_beta_(std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b)) {}

  // The odds below which it falls with that probability.
  double odds_quantile(double probability) const {
    // Bisection, on the logarithm of the odds.
    double log_odds = 0;
    for (double step = 64; step > 1e-7; step /= 2)
      log_odds += cumulative(std::exp(log_odds)) < probability ? step : -step;
    return std::exp(log_odds);
  }

 private:
  // The series converges fast below the mean, so above it the upper tail is summed.
  double cumulative(double odds) const {
    return odds < (a_ + 1) / (b_ + 1) ? lower_tail(a_, b_, odds) : 1 - lower_tail(b_, a_, 1 / odds);
  }

  // The regularised incomplete beta function, by its hypergeometric series.
  double lower_tail(double a, double b, double odds) const {
    const double x = odds / (1 + odds);
    double term = std::exp(a * std::log(x) - b * std::log1p(odds) - log_beta_) / a;
    double sum = 0;
    // A denormal term can stop shrinking, so it ends the sum too.
    for (int index = 0; std::isnormal(term) && term > sum * 1e-10; ++index) {
      sum += term;
      term *= x * (a + b + index) / (a + 1 + index);
    }
    return sum;
  }

  double a_;
  double b_;
  double log_beta_;
};

double lowest_ratio_by_samples(const Observation& numerator, const Observation& denominator, double alpha) {
  if (numerator.mean <= 0) return 0;
  const double heads = numerator.mean / numerator.sample_weight;
  const double tails = denominator.mean / denominator.sample_weight;
  // The series gets longer with the count. Beyond this, more samples would narrow the interval by under 0.2%.
  constexpr double most_tosses = 1e7;
  const double thinning = std::min(1.0, most_tosses / (heads + tails));
  const BetaDistribution coin(heads * thinning, tails * thinning + 1);
  return coin.odds_quantile(alpha / 2) * numerator.sample_weight / denominator.sample_weight;
}

// A few runs can agree by luck, and one always does. So a side that has both fewer runs and less noise is taken to be
// as noisy as the other, in proportion to its time.
bool borrows_noise(const Observation& side, const Observation& other) {
  return side.runs < other.runs && side.variance <= other.variance;
}

// The variance of a side's mean. Noise that one side borrows is charged to the lender, whose time it is scaled by.
double variance_of_mean(const Observation& side, const Observation& other) {
  if (borrows_noise(side, other)) return 0;
  const double own = side.variance / static_cast<double>(side.runs);
  return borrows_noise(other, side) ? own + side.variance / static_cast<double>(other.runs) : own;
}

double degrees_of_freedom(const Observation& before, const Observation& after) {
  const auto own = [](const Observation& side) { return static_cast<double>(side.runs - 1); };
  // With equal numbers of runs, Student's test is hardly affected by unequal noise.
  if (before.runs == after.runs) return own(before) + own(after);
  if (borrows_noise(before, after)) return own(after);
  if (borrows_noise(after, before)) return own(before);
  // Welch and Satterthwaite's approximation.
  const double part =
      variance_of_mean(before, after) / (variance_of_mean(before, after) + variance_of_mean(after, before));
  return 1 / (square(part) / own(before) + square(1 - part) / own(after));
}

struct Estimate {
  double mean = 0;
  double margin = 0;  // of the mean, at the chosen confidence
};

// The lowest r for which numerator - r * denominator is within its margin of zero.
double lowest_ratio(Estimate numerator, Estimate denominator) {
  const double excess = square(numerator.mean) - square(numerator.margin);
  if (excess <= 0) return 0;
  const double root = std::sqrt(square(denominator.mean * numerator.margin) + square(denominator.margin) * excess);
  return excess / (numerator.mean * denominator.mean + root);
}

}  // namespace

RatioInterval interval_by_samples(const Observation& before, const Observation& after, double alpha) {
  return {lowest_ratio_by_samples(after, before, alpha), 1 / lowest_ratio_by_samples(before, after, alpha)};
}

RatioInterval interval_by_runs(const Observation& before, const Observation& after, double alpha) {
  const double freedom = degrees_of_freedom(before, after);
  const double critical_t = std::sqrt(freedom / BetaDistribution(freedom / 2, 0.5).odds_quantile(alpha));
  const Estimate old_time{before.mean, critical_t * std::sqrt(variance_of_mean(before, after))};
  const Estimate new_time{after.mean, critical_t * std::sqrt(variance_of_mean(after, before))};
  return {lowest_ratio(new_time, old_time), 1 / lowest_ratio(old_time, new_time)};
}

}  // namespace prof
