#pragma once

#include <poll.h>

#include <algorithm>
#include <span>

#include "core/base/clock.h"

namespace prof::platform {

// Waits until one of the descriptors is ready, or the time has come.
inline void poll_until(std::span<pollfd> descriptors, TimePoint until) {
  const std::int64_t left = std::max<std::int64_t>(Nanoseconds(until - Clock::now()).count(), 0);
  const timespec timeout{left / 1'000'000'000, left % 1'000'000'000};
  ppoll(descriptors.data(), descriptors.size(), &timeout, nullptr);
}

}  // namespace prof::platform
