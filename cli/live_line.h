#pragma once

#include <chrono>
#include <string>

namespace prof::cli {

// One line on standard error that is rewritten in place. Without a terminal it shows nothing.
class LiveLine {
 public:
  LiveLine() = default;
  LiveLine(const LiveLine&) = delete;
  ~LiveLine() { clear(); }

  // Dropped if the line was drawn a moment ago. The text must be printable.
  void show(const std::string& text);
  // Call it before printing anything else.
  void clear();

 private:
  bool is_drawn_ = false;
  std::chrono::steady_clock::time_point last_drawn_;
};

}  // namespace prof::cli
