#pragma once

#include <algorithm>
#include <mutex>
#include <variant>
#include <vector>

#include "core/base/clock.h"
#include "core/record/input_source.h"

namespace prof::test {

// A user who acts at set times, counted from when this was made.
class ScriptedInput final : public InputSource {
 public:
  struct Action {
    Nanoseconds time{};
    std::variant<ControlRequest, char, Interrupt> what;
  };

  ScriptedInput(const TimeSource& time, std::vector<Action> actions)
      : time_(time), start_(time.now()), actions_(std::move(actions)) {}

  std::optional<ControlRequest> next_request() override { return take<ControlRequest>(); }
  std::optional<char> next_key() override { return take<char>(); }
  std::optional<Interrupt> next_interrupt() override { return take<Interrupt>(); }

 private:
  template <class What>
  std::optional<What> take() {
    const std::lock_guard lock(mutex_);
    const auto due = std::ranges::find_if(actions_, [&](const Action& action) {
      return std::holds_alternative<What>(action.what) && time_.now() >= start_ + action.time;
    });
    if (due == actions_.end()) return std::nullopt;
    const What what = std::get<What>(due->what);
    actions_.erase(due);
    return what;
  }

  const TimeSource& time_;
  TimePoint start_;
  std::mutex mutex_;
  std::vector<Action> actions_;
};

}  // namespace prof::test
