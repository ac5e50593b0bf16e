#include "platform/keyboard.h"

#include <termios.h>
#include <unistd.h>

namespace prof::platform {
namespace {

// Touching the terminal from the background would stop prof.
bool is_in_foreground() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

}  // namespace

struct Keyboard::State {
  termios original{};
};

Keyboard::Keyboard() {
  termios settings{};
  if (!is_in_foreground() || tcgetattr(STDIN_FILENO, &settings) != 0) return;
  state_ = std::make_unique<State>(settings);
  settings.c_lflag &= ~(ICANON | ECHO);
  settings.c_cc[VMIN] = settings.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &settings);
}

Keyboard::~Keyboard() {
  if (state_ && is_in_foreground()) tcsetattr(STDIN_FILENO, TCSANOW, &state_->original);
}

std::optional<char> Keyboard::poll() {
  // After Ctrl-Z and `fg` the shell has put its own settings back, with which a read would wait.
  termios settings{};
  if (!state_ || !is_in_foreground() || tcgetattr(STDIN_FILENO, &settings) != 0 || (settings.c_lflag & ICANON) != 0)
    return std::nullopt;
  char key = 0;
  return read(STDIN_FILENO, &key, 1) == 1 ? std::optional(key) : std::nullopt;
}

}  // namespace prof::platform
