#pragma once

#include <optional>

namespace prof {

// What `prof control` can ask. The values are sent between processes.
enum class ControlRequest : char { Pause = 'p', Resume = 'r', Stop = 's' };

struct Interrupt {
  int signal = 0;              // POSIX's number on both systems: 2 for Ctrl-C, 1 for a closed terminal, 15 otherwise
  bool from_terminal = false;  // a launched command then got it too
};

// The ways in which the user reaches a recording. No call waits.
class InputSource {
 public:
  virtual ~InputSource() = default;

  virtual std::optional<ControlRequest> next_request() = 0;
  virtual std::optional<char> next_key() = 0;
  // The latest since the last call. Unlike the others, this is called from several threads.
  virtual std::optional<Interrupt> next_interrupt() = 0;
};

}  // namespace prof
