#include "core/query/change.h"

#include <cmath>

#include "tests/support/catch.h"
#include "tests/support/made_up_runs.h"

namespace prof::test {
namespace {

TEST_CASE("the interval by samples is Clopper and Pearson's") {
  // From the tables, 5 heads in 20 tosses allow a chance of 0.0866 to 0.4910, and none in 10 up to 0.3085.
  const auto odds = [](double chance) { return Approx(chance / (1 - chance)).epsilon(1e-3); };
  const RatioInterval some =
      interval_by_samples({.mean = 15, .sample_weight = 1}, {.mean = 5, .sample_weight = 1}, 0.05);
  CHECK(some.low == odds(0.0866));
  CHECK(some.high == odds(0.4910));
  const RatioInterval none =
      interval_by_samples({.mean = 10, .sample_weight = 1}, {.mean = 0, .sample_weight = 1}, 0.05);
  CHECK(none.low == 0);
  CHECK(none.high == odds(0.3085));
}

TEST_CASE("the interval by samples is found for any count, however far out its tails are") {
  for (double count = 1; count < 1e19; count *= 1.7) {
    const RatioInterval interval =
        interval_by_samples({.mean = count, .sample_weight = 1}, {.mean = 2 * count, .sample_weight = 1}, 0.01);
    CAPTURE(count);
    CHECK((interval.low < 2 && 2 < interval.high));
    if (count > 1000) CHECK(interval.low > 1.8);
  }
}

TEST_CASE("the interval by runs has the margins of Student's table") {
  const auto [runs, alpha, t] = GENERATE(table<std::size_t, double, double>(
      {{2, 0.05, 4.303}, {5, 0.05, 2.306}, {5, 0.001, 5.041}, {16, 0.01, 2.750}, {61, 0.05, 1.980}}));
  // There are 2 * runs - 2 degrees of freedom. Against a steady side, the standard error of the ratio is that of the
  // other's mean: 0.01 here.
  const RatioInterval interval = interval_by_runs(
      {.runs = runs, .mean = 1}, {.runs = runs, .mean = 2, .variance = 1e-4 * static_cast<double>(runs)}, alpha);
  CHECK(interval.low == Approx(2 - t / 100).margin(1e-5));
  CHECK(interval.high == Approx(2 + t / 100).margin(1e-5));
}

TEST_CASE("a single run is held against the prediction interval of the others") {
  const Observation five{.runs = 5, .mean = 1, .variance = 0.01};
  const double margin = 2.776 * 0.1 * std::sqrt(1 + 1.0 / 5);
  for (const double factor : {-1.01, -0.99, 0.99, 1.01}) {
    const Observation one{.mean = 1 + factor * margin};
    CHECK(interval_by_runs(five, one, 0.05).excludes_one() == (std::abs(factor) > 1));
    CHECK(interval_by_runs(one, five, 0.05).excludes_one() == (std::abs(factor) > 1));
  }
}

struct Rates {
  double trips = 0;   // of --fail-above 5
  double covers = 0;  // the interval holds the true ratio
};

// A run before has 3,000 samples on average, and each run's speed differs by 10%. docs/diff.md quotes these rates.
Rates simulate(int runs_before, int runs_after, double true_ratio) {
  constexpr int trials = 2000;
  const Profile shape = profile_of({{"main", 1}});
  const MadeUpRuns runs(std::vector(runs_before, shape), std::vector(runs_after, shape));
  const Sides& sides = runs.select();
  const ChangeTest test(sides);
  std::mt19937 random(1);
  Rates rates;
  for (int trial = 0; trial < trials; ++trial) {
    Tallies tallies;
    for (const std::size_t side : {0, 1}) {
      for (const Run& run : sides[side]) {
        const double expected = 3000 * (side == 0 ? 1 : true_ratio) * std::normal_distribution(1.0, 0.1)(random);
        const auto samples = std::poisson_distribution<std::uint32_t>(expected)(random);
        tallies[side].add(run, {samples, std::int64_t{samples} * 1'000'000, samples * 1e12});
      }
    }
    const Change change = test.judge_selection(tallies);
    if (change.grew_significantly_by(5)) rates.trips += 1.0 / trials;
    if (change.interval && change.interval->low <= true_ratio && true_ratio <= change.interval->high)
      rates.covers += 1.0 / trials;
  }
  return rates;
}

TEST_CASE("on noisy runs, five a side, --fail-above 5 trips on at most 5% of unchanged builds and 90% of regressions") {
  CHECK(simulate(5, 5, 1).trips <= 0.05);
  CHECK(simulate(5, 5, 1.3).trips >= 0.9);
}

TEST_CASE("on noisy runs, the interval holds the true change in 95% of diffs, however many runs each side has") {
  const auto [before, after] = GENERATE(table<int, int>({{2, 2}, {3, 3}, {5, 5}, {10, 10}, {5, 1}, {1, 5}, {2, 10}}));
  const double true_ratio = GENERATE(1.0, 1.3);
  CAPTURE(before, after, true_ratio);
  const Rates rates = simulate(before, after, true_ratio);
  CAPTURE(rates.trips);
  CHECK(rates.covers >= 0.935);  // three standard errors of the simulation below 95%
  if (true_ratio == 1) CHECK(rates.trips <= 0.05);
}

TEST_CASE("one noisy run a side gets no interval, and often trips --fail-above 5 on an unchanged build") {
  const Rates rates = simulate(1, 1, GENERATE(1.0, 1.3));
  CHECK(rates.covers == 0);
  CHECK(rates.trips > 0.25);
}

}  // namespace
}  // namespace prof::test
