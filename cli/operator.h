#pragma once

#include <optional>
#include <string>

#include "cli/interrupts.h"
#include "core/record/sampling_loop.h"
#include "platform/control.h"
#include "platform/keyboard.h"

namespace prof::cli {

// Hears the user during a recording: interrupts, `prof control`, and the space bar.
class Operator {
 public:
  // A launched command keeps the keyboard for itself.
  Operator(const std::string& recording_path, bool may_use_keyboard);

  // Passes on to the controls whatever has been asked since the last call.
  void poll();
  void release_keyboard() { keyboard_.reset(); }

  bool has_keyboard() const { return has_keyboard_; }
  Controls& controls() { return controls_; }
  Interrupts& interrupts() { return interrupts_; }
  // Lets `prof control stop` return.
  void stop_listening() { listener_.reset(); }

 private:
  Interrupts interrupts_;
  Controls controls_;
  std::optional<platform::ControlListener> listener_;
  std::optional<platform::Keyboard> keyboard_;
  bool has_keyboard_ = false;
  Clock::time_point next_poll_;
};

}  // namespace prof::cli
