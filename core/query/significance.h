#pragma once

#include "core/query/cost.h"

namespace prof {

// One side of a comparison.
struct Observation {
  Cost cost;
  double work = 1;
  double usual_weight = 0;  // the usual value of a sample in that recording; used when `cost` has none
};

// The chance of a difference at least this large, either way, if the time for each unit of work were the same.
// Given the number of samples on both sides together, each then falls on one side or the other like a weighted coin.
double chance_of_difference(const Observation& before, const Observation& after);

}  // namespace prof
