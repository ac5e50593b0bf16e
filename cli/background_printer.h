#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace prof::cli {

// Prints on a thread of its own, in order. A write to a console can block for as long as the user likes: Windows holds
// it while text is selected, a terminal after Ctrl-S, and a pipe while it is full.
class BackgroundPrinter {
 public:
  BackgroundPrinter() = default;
  BackgroundPrinter(const BackgroundPrinter&) = delete;
  ~BackgroundPrinter() { finish(); }

  void post(std::function<void()> print);
  // For text that the next will replace: it is dropped if earlier text is still waiting.
  void post_if_idle(std::function<void()> print);
  // Returns when all has been printed. The thread starts again with the next post.
  void finish();

 private:
  void run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  bool is_finishing_ = false;
  std::thread thread_;
};

}  // namespace prof::cli
