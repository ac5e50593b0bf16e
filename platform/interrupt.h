#pragma once

#include <memory>
#include <optional>

#include "core/record/input_source.h"

namespace prof::platform {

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
