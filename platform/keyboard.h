#pragma once

#include <memory>
#include <optional>

namespace prof::platform {

// While one exists, keys that are typed at prof's terminal come one by one, without echo.
class Keyboard {
 public:
  Keyboard();
  ~Keyboard();

  // False if standard input is no terminal, or prof has so far been in the background.
  bool is_present() const { return state_ != nullptr; }
  // Without waiting.
  std::optional<char> poll();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace prof::platform
