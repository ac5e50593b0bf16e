#include "platform/keyboard.h"

#include <windows.h>

namespace prof::platform {

struct Keyboard::State {
  HANDLE console = nullptr;
};

Keyboard::Keyboard() {
  DWORD mode = 0;
  const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  if (GetConsoleMode(input, &mode)) state_ = std::make_unique<State>(input);
}

Keyboard::~Keyboard() = default;

std::optional<char> Keyboard::poll() {
  INPUT_RECORD input{};
  for (DWORD count = 0; state_ && GetNumberOfConsoleInputEvents(state_->console, &count) && count > 0;) {
    if (!ReadConsoleInputA(state_->console, &input, 1, &count)) break;
    if (input.EventType == KEY_EVENT && input.Event.KeyEvent.bKeyDown) return input.Event.KeyEvent.uChar.AsciiChar;
  }
  return std::nullopt;
}

}  // namespace prof::platform
