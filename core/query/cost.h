#pragma once

#include <cstdint>

#include "core/profile/profile.h"

namespace prof {

// What a set of samples adds up to.
// A Selection measures one quantity: running time, unless its filter chooses another. `samples`, `value` and `squares`
// are of the samples of that quantity alone.
struct Cost {
  std::uint64_t samples = 0;
  std::int64_t value = 0;  // the sum of their values, in their metric's unit
  double squares = 0;      // the sum of the squares of their values, which estimates the variance of `value`
  // For views that show waiting time in a column beside running time: see Selection::has_waiting(). It is zero when the
  // filter chooses what to measure, even if it chooses waiting time.
  Nanoseconds waiting_beside{};
  Nanoseconds unseen{};  // the part of `value` that no sample saw

  static Cost of_one_sample(std::int64_t value) {
    return {1, value, static_cast<double>(value) * static_cast<double>(value)};
  }

  // It is no sample, but is as uncertain as the samples that it lacks.
  static Cost of_unseen(Nanoseconds time, Nanoseconds period) {
    return {.value = time.count(),
            .squares = static_cast<double>(time.count()) * static_cast<double>(period.count()),
            .unseen = time};
  }

  // These are the value of a selection that measures a time.
  Nanoseconds duration() const { return Nanoseconds(value); }
  double seconds() const { return to_seconds(duration()); }
  double sampled_seconds() const { return to_seconds(duration() - unseen); }

  std::int64_t sampled() const { return value - unseen.count(); }

  // What rows are ranked by, so that one which only waits is not lost. Its unit is that of `value`, because only
  // running time has waiting time beside it.
  std::int64_t with_waiting() const { return value + waiting_beside.count(); }

  Cost& operator+=(const Cost& other) {
    samples += other.samples;
    value += other.value;
    squares += other.squares;
    waiting_beside += other.waiting_beside;
    unseen += other.unseen;
    return *this;
  }
  friend Cost operator+(Cost left, const Cost& right) { return left += right; }
};

// The three costs of a function, or of any other group of code.
struct Times {
  Cost self;
  Cost external;
  Cost total;

  Cost own() const { return self + external; }
};

// The running or waiting time that a sample stands for; nothing at all for a sample of events.
inline Nanoseconds time_in(const Profile& profile, const Sample& sample) {
  return profile.metrics[sample.metric].unit == Unit::Nanosecond ? sample.duration() : Nanoseconds{};
}

// From 0 to 1. It is 0 if the whole is nothing.
inline double share(Nanoseconds part, Nanoseconds whole) {
  return whole > Nanoseconds{} ? to_seconds(part) / to_seconds(whole) : 0;
}
// The same for two values of any one unit, which cancels.
inline double share(std::int64_t part, std::int64_t whole) { return share(Nanoseconds(part), Nanoseconds(whole)); }

}  // namespace prof
