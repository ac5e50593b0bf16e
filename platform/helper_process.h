#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace prof::platform {

inline constexpr std::uint64_t child_memory_limit = std::uint64_t{8} << 30;

// Another prof, with pipes to its standard input and output. Its standard error is dropped and Ctrl-C does not reach
// it. It dies with this object, and with the thread that made this object.
class HelperProcess {
 public:
  // Safe to call from several threads. Throws Error if it cannot be started.
  explicit HelperProcess(const std::vector<std::string>& arguments);
  ~HelperProcess();

  // Waits for as long as the pipe is full. It is no error if the child has ended.
  void send(std::string_view bytes);
  // Appends what the child writes within a moment. False once it has ended.
  bool receive(std::string& output);
  // After that, how it ended, such as "crashed with signal 11".
  std::string ending();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// From now on, the calling thread runs only when a core has nothing else to do.
void lower_thread_priority();

}  // namespace prof::platform
