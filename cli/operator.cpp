#include "cli/operator.h"

#include "cli/console.h"

namespace prof::cli {

Operator::Operator(const std::string& recording_path, bool may_use_keyboard) {
  try {
    listener_.emplace(recording_path);
  } catch (const Error& error) {
    print_warning(error.what());
  }
  has_keyboard_ = may_use_keyboard && keyboard_.emplace().is_present();
}

void Operator::poll() {
  if (Clock::now() < next_poll_) return;
  next_poll_ = Clock::now() + std::chrono::milliseconds(8);
  std::optional<platform::Request> request = listener_ ? listener_->poll() : std::nullopt;
  if (keyboard_ && keyboard_->poll() == ' ')
    request = controls_.paused ? platform::Request::Resume : platform::Request::Pause;
  if (request == platform::Request::Pause) controls_.paused = true;
  if (request == platform::Request::Resume) controls_.paused = false;
  if (request == platform::Request::Stop || interrupts_.first()) controls_.stop = true;
}

}  // namespace prof::cli
