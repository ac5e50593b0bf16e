#pragma once

#include <optional>
#include <string>

#include "core/record/input_source.h"
#include "platform/control.h"
#include "platform/interrupt.h"
#include "platform/keyboard.h"

namespace prof::cli {

// The user's signals, keys and `prof control` requests. Make it before any thread.
class TerminalInput final : public InputSource {
 public:
  // A launched command keeps the keyboard for itself.
  TerminalInput(const std::string& recording_path, bool may_use_keyboard);

  std::optional<ControlRequest> next_request() override { return listener_ ? listener_->poll() : std::nullopt; }
  std::optional<char> next_key() override { return keyboard_ ? keyboard_->poll() : std::nullopt; }
  std::optional<Interrupt> next_interrupt() override { return interrupts_.poll(); }

  bool has_keyboard() const { return keyboard_ && keyboard_->is_present(); }
  void release_keyboard() { keyboard_.reset(); }
  // Lets `prof control stop` return.
  void stop_listening() { listener_.reset(); }

 private:
  platform::InterruptWatch interrupts_;
  std::optional<platform::ControlListener> listener_;
  std::optional<platform::Keyboard> keyboard_;
};

}  // namespace prof::cli
