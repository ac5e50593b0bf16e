#pragma once

#include <optional>
#include <string>
#include <string_view>

// Asking a running HotSpot JVM to write its perf map. It takes commands on a socket, which it opens only when it gets
// SIGQUIT and finds a trigger file. In any other case that signal ends it, or has it print its threads' stacks.
namespace prof {

struct JvmFacts {
  bool is_started_by_launcher = false;  // `java`, and not a program with a JVM inside
  bool catches_quit = false;
  bool is_stopped = false;
  std::string counters;  // its hsperfdata file; empty if it has none
};

// Nothing if it is sure to answer SIGQUIT by opening its socket.
std::optional<std::string> reason_not_to_signal(const JvmFacts& jvm);

std::string jvm_perf_map_command();
// Nothing if the JVM says that it has written the map.
std::optional<std::string> jvm_failure(std::string_view answer);

}  // namespace prof
