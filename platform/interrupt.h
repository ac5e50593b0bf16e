#pragma once

#include <memory>
#include <optional>

namespace prof::platform {

struct Interrupt {
  int signal = 0;              // POSIX's number on both systems: 2 for Ctrl-C, 1 for a closed terminal, 15 otherwise
  bool from_terminal = false;  // a launched command then got it too
};

// While one exists, Ctrl-C, a closed terminal and a polite kill do not end prof but are kept for it to ask about.
// Create it before any thread, and only one.
class InterruptWatch {
 public:
  InterruptWatch();
  ~InterruptWatch();

  // The latest interrupt since the last call, if any. Safe to call from any thread.
  std::optional<Interrupt> poll();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace prof::platform
