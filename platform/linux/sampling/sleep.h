#pragma once

#include <poll.h>

#include <algorithm>
#include <span>

#include "core/base/clock.h"

namespace prof::platform {

inline timespec time_until(TimePoint until) {
  const std::int64_t left = std::max<std::int64_t>(Nanoseconds(until - Clock::now()).count(), 0);
  return {left / 1'000'000'000, left % 1'000'000'000};
}

// Waits until one of the descriptors is ready, or the time has come.
inline void poll_until(std::span<pollfd> descriptors, TimePoint until) {
  const timespec timeout = time_until(until);
  ppoll(descriptors.data(), descriptors.size(), &timeout, nullptr);
}

}  // namespace prof::platform
