#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/record/polling/wait_rounds.h"
#include "core/record/polling/wait_tracker.h"

namespace prof {

// Samples waiting time beside a sampler that sees only running threads, and keeps no account of its own of them.
class WaitPoller {
 public:
  using Inspect = std::function<std::unique_ptr<ThreadInspector>(Pid, Tid)>;
  using ListThreads = std::function<std::vector<std::pair<Pid, Tid>>()>;

  WaitPoller(Nanoseconds sampling_period, const TimeSource& time, Inspect inspect)
      : time_(time), inspect_(std::move(inspect)), rounds_(sampling_period) {}

  TimePoint due() const { return rounds_.due(); }
  // Does nothing before that time.
  std::vector<Event> poll(const ListThreads& list_threads);
  // Hands over what has not been reported, and starts afresh at the next poll.
  std::vector<Event> pause();

 private:
  struct Watched {
    std::unique_ptr<ThreadInspector> inspector;
    WaitTracker waits;
  };

  const TimeSource& time_;
  Inspect inspect_;
  WaitRounds rounds_;
  std::unordered_map<Tid, Watched> threads_;
};

}  // namespace prof
