#include "core/record/user_input.h"

namespace prof {
namespace {

// timeout and sudo send one signal twice: to prof, and to its process group. A person's second Ctrl-C comes later.
constexpr std::chrono::milliseconds echo_window{300};

}  // namespace

void UserInput::poll() {
  const TimePoint now = time_.now();
  if (!polling_.is_due(now)) return;
  polling_.done(now, now);

  if (const std::optional<ControlRequest> request = source_.next_request()) {
    if (request == ControlRequest::Pause) is_paused_ = true;
    if (request == ControlRequest::Resume) is_paused_ = false;
    if (request == ControlRequest::Stop) wants_stop_ = true;
  }
  if (source_.next_key() == ' ') is_paused_ = !is_paused_;
  if (first_interrupt()) wants_stop_ = true;
}

std::optional<Interrupt> UserInput::first_interrupt() {
  const std::lock_guard lock(interrupt_mutex_);
  take_interrupt();
  return first_interrupt_;
}

bool UserInput::was_interrupted_again() {
  const std::lock_guard lock(interrupt_mutex_);
  take_interrupt();
  return was_interrupted_again_;
}

void UserInput::take_interrupt() {
  const std::optional<Interrupt> interrupt = source_.next_interrupt();
  if (!interrupt) return;
  if (!first_interrupt_) {
    first_interrupt_ = interrupt;
    first_interrupt_time_ = time_.now();
  } else if (time_.now() - first_interrupt_time_ > echo_window) {
    was_interrupted_again_ = true;
  }
}

}  // namespace prof
