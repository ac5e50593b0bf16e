#pragma once

#include <string>
#include <string_view>

namespace prof {

// For work that must not slow a target.
enum class LowPriority : char {
  Idle,   // it runs only when a core has nothing else to do
  Small,  // it also gets about a thirtieth of a busy core
};

// Another process that works for prof, with pipes to its standard input and output. It dies with this object.
// One thread at a time may use it.
class HelperProcess {
 public:
  virtual ~HelperProcess() = default;

  // Waits for as long as the pipe is full. It is no error if the helper has ended.
  virtual void send(std::string_view bytes) = 0;
  // Appends what the helper writes within a few milliseconds, which may be nothing. False once it has ended.
  virtual bool receive(std::string& output) = 0;
  // Ends it at once, and nothing that it has started.
  virtual void kill() = 0;
  // Once it has ended: how, such as "crashed with signal 11".
  virtual std::string ending() = 0;
  // After that: whether something else killed it, as the system does when memory runs out.
  virtual bool was_killed() const { return false; }
};

}  // namespace prof
