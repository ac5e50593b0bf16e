#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/profile.h"

// The events that a recording sampled beside time, and how far their samples can be trusted.
namespace prof {

std::vector<MetricId> event_ids(const Profile& profile);
std::optional<MetricId> find_event(const Profile& profile, std::string_view name);

// What a sample stands for, allowing for multiplexing.
inline std::int64_t scaled_value(const Profile& profile, const Sample& sample) {
  const double scale = profile.metrics[sample.metric].scale;
  if (scale == 1) return sample.value;
  // Rounding to the nearest would move every sample of a short period the same way. The time's low bits are as good as
  // random.
  constexpr std::int64_t steps = 1024;
  return static_cast<std::int64_t>(static_cast<double>(sample.value) * scale +
                                   static_cast<double>(sample.time.count() % steps) / steps);
}

// Of the whole recording.
struct EventTotal {
  MetricId metric{};
  std::uint64_t samples = 0;
  std::int64_t sampled = 0;  // the sum of their weights
};
EventTotal event_total(const Profile& profile, MetricId event);

// Such as "the counter has 40,139". Empty if the recording has no such total.
std::string counter_text(const Profile& profile, MetricId event);

// Sentences about events that no sample stands for, multiplexing, throttling and skid.
std::vector<std::string> event_notes(const Profile& profile, const EventTotal& total);

}  // namespace prof
