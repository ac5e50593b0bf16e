#include "platform/keyboard.h"

#include <termios.h>
#include <unistd.h>

namespace prof::platform {
namespace {

// Touching the terminal from the background would stop prof.
bool is_in_foreground() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

// The terminal's settings as they were; nothing if they are not prof's to change.
std::optional<termios> ask_for_single_keys() {
  termios found{};
  if (!is_in_foreground() || tcgetattr(STDIN_FILENO, &found) != 0) return std::nullopt;
  termios wanted = found;
  wanted.c_lflag &= ~(ICANON | ECHO);
  wanted.c_cc[VMIN] = wanted.c_cc[VTIME] = 0;
  const bool is_set = wanted.c_lflag == found.c_lflag && found.c_cc[VMIN] == 0 && found.c_cc[VTIME] == 0;
  return is_set || tcsetattr(STDIN_FILENO, TCSANOW, &wanted) == 0 ? std::optional(found) : std::nullopt;
}

}  // namespace

struct Keyboard::State {
  termios original{};
};

Keyboard::Keyboard() {
  if (const std::optional<termios> found = ask_for_single_keys()) state_ = std::make_unique<State>(*found);
}

Keyboard::~Keyboard() {
  if (state_ && is_in_foreground()) tcsetattr(STDIN_FILENO, TCSANOW, &state_->original);
}

std::optional<char> Keyboard::poll() {
  // Each `fg` brings the shell's own settings back, with which a read would wait for a line.
  const std::optional<termios> found = ask_for_single_keys();
  if (!found) return std::nullopt;
  if (!state_) state_ = std::make_unique<State>(*found);
  char key = 0;
  if (read(STDIN_FILENO, &key, 1) != 1) return std::nullopt;
  // A function or arrow key goes on with letters that were never typed.
  if (key == '\x1b') tcflush(STDIN_FILENO, TCIFLUSH);
  return key;
}

}  // namespace prof::platform
