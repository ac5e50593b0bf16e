#pragma once

#include <algorithm>
#include <cmath>

namespace prof::test {

// How far a share measured from so many samples may stray from the true one: five standard errors, so that chance
// fails a check less than once in a million runs, and never less than `floor`. All shares are fractions of 1.
inline double share_tolerance(double share, double samples, double floor = 0) {
  return std::max(floor, 5 * std::sqrt(share * (1 - share) / samples));
}

}  // namespace prof::test
