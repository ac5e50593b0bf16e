#pragma once

#include <string_view>

namespace prof {

// Somewhere for bytes to go. Once write() returns they survive prof's death; it throws Error if they would not.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void write(std::string_view bytes) = 0;
};

}  // namespace prof
