#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/record/polling/polled_target.h"
#include "platform/windows/sampling/timer.h"

namespace prof::platform {

// Stops threads from threads of its own. GetThreadContext returns only when its thread has had a CPU, which on a busy
// machine can take seconds, and the sampler must not wait for that. Only one thread may call this object.
class StopWorkers {
 public:
  // It must own all that it uses: one that is kept waiting is left to finish by itself. The buffer is for the stack.
  using Job = std::function<std::optional<Stop>(std::string& buffer)>;

  StopWorkers() = default;
  StopWorkers(const StopWorkers&) = delete;
  ~StopWorkers();

  // A job that is not done within `patience` is StopRequested. It fails if too many are still under way.
  StopResult run(Tid tid, Job job, Nanoseconds patience);
  bool is_pending(Tid tid) const;
  // The stops that have been done since their patience ran out.
  std::vector<Stop> take_late_stops();
  // Waits a moment for those that are under way. If prof then ends first, their threads are resumed as if it had died.
  void finish();

 private:
  struct Worker;

  std::vector<std::shared_ptr<Worker>> workers_;
  Timer timer_;
};

}  // namespace prof::platform
