#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/profile/ids.h"

namespace prof {

enum class MetricId : std::uint16_t {};

enum class Unit : std::uint8_t { Nanosecond, Count };

// What the value of a sample measures.
struct Metric {
  std::string name;
  Unit unit = Unit::Nanosecond;
  // How much of it passes between two samples. Nothing if it is sampled at RecordingInfo::rate_hz.
  std::optional<std::int64_t> period;

  // The rest is only for events.
  std::optional<std::int64_t> counted;  // the whole recording's total, from the counter and not from the samples
  // The share of the time in which the event had a hardware counter, which is under 1 if it was multiplexed.
  double counted_share = 1;
  double scale = 1;            // makes up for that. `counted` includes it, and the samples' values do not
  std::int64_t throttled = 0;  // the part of `counted` that is an estimate, as the kernel had stopped the counter
  bool has_skid = false;       // a sample can be some instructions past the one that caused the event

  bool operator==(const Metric&) const = default;
};

// Every profile has these two first, whether or not it has samples of them.
inline constexpr MetricId running_time{0};  // a thread's time on a CPU
inline constexpr MetricId waiting_time{1};  // its time blocked

// Those of events follow them.
inline constexpr bool is_event(MetricId metric) { return metric > waiting_time; }
inline constexpr MetricId event_metric(std::size_t index) {
  return static_cast<MetricId>(number(waiting_time) + 1 + index);
}

inline constexpr double largest_event_scale = 128;

inline Table<MetricId, Metric> time_metrics() {
  Table<MetricId, Metric> metrics;
  metrics.add({"running"});
  metrics.add({"waiting"});
  return metrics;
}

}  // namespace prof
