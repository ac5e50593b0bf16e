#include "core/query/significance.h"

#include <algorithm>
#include <cmath>

namespace prof {
namespace {

// Samples of unequal weights have the noise of fewer, heavier ones.
double effective_weight(const Observation& side) {
  return side.cost.value > 0 ? side.cost.squares / static_cast<double>(side.cost.value) : side.usual_weight;
}

// The chance of `heads` or more, where that is above what is expected.
double binomial_tail(double heads, double tosses, double chance) {
  double term = std::exp(std::lgamma(tosses + 1) - std::lgamma(heads + 1) - std::lgamma(tosses - heads + 1) +
                         heads * std::log(chance) + (tosses - heads) * std::log1p(-chance));
  double sum = 0;
  while (heads <= tosses && term > sum * 1e-9) {
    sum += term;
    term *= (tosses - heads) / (heads + 1) * chance / (1 - chance);
    ++heads;
  }
  return sum;
}

}  // namespace

double chance_of_difference(const Observation& before, const Observation& after) {
  const double weight_before = effective_weight(before);
  const double weight_after = effective_weight(after);
  if (weight_before <= 0 || weight_after <= 0) return 1;
  const double count_before = std::round(static_cast<double>(before.cost.value) / weight_before);
  const double count_after = std::round(static_cast<double>(after.cost.value) / weight_after);
  const double all = count_before + count_after;
  const double chance_after = after.work / weight_after / (before.work / weight_before + after.work / weight_after);
  if (all == 0 || chance_after <= 0 || chance_after >= 1) return 1;
  const double tail = count_after > all * chance_after ? binomial_tail(count_after, all, chance_after)
                                                       : binomial_tail(count_before, all, 1 - chance_after);
  return std::min(1.0, 2 * tail);
}

}  // namespace prof
