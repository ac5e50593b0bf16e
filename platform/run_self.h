#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace prof::platform {

inline constexpr std::uint64_t child_memory_limit = std::uint64_t{8} << 30;

struct ChildResult {
  std::string output;
  std::string failure;  // empty when it exited with 0; otherwise how it ended, such as "crashed with signal 11"
  bool abandoned = false;
};

// Runs another prof, gives it `input` on standard input and collects its standard output. The child reads all its
// input before it writes. Its standard error is dropped, Ctrl-C does not reach it, and it dies with its parent.
// `abandon` is shown the output so far several times a second, and may take from it. Once it says yes, the child is
// killed.
// Safe to call from several threads. Throws Error if the child cannot be started.
ChildResult run_self(const std::vector<std::string>& arguments, std::string_view input,
                     const std::function<bool(std::string&)>& abandon);

}  // namespace prof::platform
