#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace prof {

// Threads that share a piece of work with their caller. Each is started when it is first wanted. The caller takes
// whatever parts the others have not, so one that gets no CPU delays nothing unless it has begun a part.
class WorkSharers {
 public:
  using Work = std::function<void(std::size_t part)>;

  WorkSharers() = default;
  WorkSharers(const WorkSharers&) = delete;
  ~WorkSharers();

  // Returns when each part has been done once, with up to so many other threads. The work must not throw.
  void run(std::size_t parts, std::size_t helpers, const Work& work);

 private:
  void take_parts(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable is_done_;
  const Work* work_ = nullptr;
  std::size_t untaken_ = 0;
  std::size_t unfinished_ = 0;
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace prof
