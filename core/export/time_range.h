#pragma once

#include <chrono>
#include <optional>

#include "core/query/selection.h"

namespace prof {

// Both are times since sampling began.
struct TimeRange {
  Nanoseconds from{};
  Nanoseconds to{};
};

// The part of the recording that --from and --to leave.
inline TimeRange chosen_range(const Selection& selection) {
  const Nanoseconds end = selection.profile().totals.duration;
  const auto within_recording = [&](std::optional<double> seconds, Nanoseconds otherwise) {
    if (!seconds) return otherwise;
    return *seconds < to_seconds(end) ? std::chrono::round<Nanoseconds>(std::chrono::duration<double>(*seconds)) : end;
  };
  return {within_recording(selection.filter().from_seconds, {}), within_recording(selection.filter().to_seconds, end)};
}

}  // namespace prof
