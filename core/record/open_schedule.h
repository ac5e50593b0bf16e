#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/clock.h"
#include "core/base/error.h"

namespace prof {

// Says when a ProcessDirectory should try to open one process. A failure is never final: the process may have been too
// new, may change its permissions, or may end and leave its ID to another. But most that refuse go on refusing, so the
// attempts grow rarer.
class OpenSchedule {
 public:
  enum class News { None, Denied };

  bool is_due(TimePoint now) const { return now >= due_; }

  News succeeded() {
    due_ = TimePoint::max();
    return News::None;
  }

  // A process is reported as denied once. One that is starting is first given time.
  News failed(TimePoint now, const Error& error) {
    if (!first_failure_) first_failure_ = now;
    const Nanoseconds age = now - *first_failure_;
    due_ = now + std::min(age / age_divisor, longest_interval);
    const bool is_starting = error.kind() == ErrorKind::StillStarting && age < longest_start;
    if (is_starting || error.kind() == ErrorKind::NoSuchProcess) return News::None;
    return std::exchange(has_been_reported_, true) ? News::None : News::Denied;
  }

 private:
  static constexpr int age_divisor = 4;
  static constexpr Nanoseconds longest_interval = std::chrono::seconds(2);
  static constexpr Nanoseconds longest_start = std::chrono::seconds(2);

  TimePoint due_;
  std::optional<TimePoint> first_failure_;
  bool has_been_reported_ = false;
};

}  // namespace prof
