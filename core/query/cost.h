#pragma once

#include <cstdint>

#include "core/profile/profile.h"

namespace prof {

// What a set of samples adds up to.
struct Cost {
  std::uint64_t samples = 0;  // running ones
  Nanoseconds running{};
  Nanoseconds waiting{};
  double squares = 0;  // of the running samples' weights in seconds, which gives the sum's variance

  static Cost of(Nanoseconds weight, MetricId metric) {
    if (metric == waiting_time) return {.waiting = weight};
    return {1, weight, {}, to_seconds(weight) * to_seconds(weight)};
  }

  Nanoseconds both() const { return running + waiting; }
  double seconds() const { return to_seconds(running); }

  Cost& operator+=(const Cost& other) {
    samples += other.samples;
    running += other.running;
    waiting += other.waiting;
    squares += other.squares;
    return *this;
  }
  friend Cost operator+(Cost left, const Cost& right) { return left += right; }
};

// The three times of a function, or of any other group of code.
struct Times {
  Cost self;
  Cost external;
  Cost total;

  Cost own() const { return self + external; }
};

inline double share(Nanoseconds part, Nanoseconds whole) {
  return whole > Nanoseconds{} ? to_seconds(part) / to_seconds(whole) : 0;
}

}  // namespace prof
