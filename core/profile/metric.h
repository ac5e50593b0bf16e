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

  bool operator==(const Metric&) const = default;
};

// Every profile has these two first, whether or not it has samples of them.
inline constexpr MetricId running_time{0};  // a thread's time on a CPU
inline constexpr MetricId waiting_time{1};  // its time blocked

inline Table<MetricId, Metric> time_metrics() {
  Table<MetricId, Metric> metrics;
  metrics.add({"running"});
  metrics.add({"waiting"});
  return metrics;
}

}  // namespace prof
