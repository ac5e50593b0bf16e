#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/base/resource_limits.h"
#include "core/record/event.h"

namespace prof {

class SampleThinner;

// Carries events from the sampler's thread to the recorder's. The sampler never waits here. When the recorder falls
// behind, a SampleThinner keeps fewer samples at higher weights. Past the limit, samples are turned into SamplesLost
// whatever their size. Every other kind of event is always kept.
class EventQueue {
 public:
  explicit EventQueue(std::size_t sample_bytes_limit = ResourceLimits().backlog_bytes());
  ~EventQueue();

  // From any thread.
  void push(Event event);
  // No more events will come.
  void close();

  // These three are for one thread. pop() gives the oldest event. With none at hand, it waits out `patience` or until
  // close(), so that the recorder works in batches and a push seldom wakes it.
  std::optional<Event> pop(std::chrono::milliseconds patience);
  // Whether pop() has an event that it can give without a lock.
  bool has_at_hand() const { return popped_ < batch_.size(); }
  bool is_finished() const;

 private:
  // Half of the backlog at which thinning begins, which must not be for a recorder that is merely asleep.
  bool is_filling() const { return sample_bytes_ > limit_ / 8; }
  bool begins_deep_stacks(const Event& event);
  bool survives_thinning(Event& event);

  const std::size_t limit_;
  std::atomic<std::size_t> sample_bytes_ = 0;

  mutable std::mutex mutex_;  // guards this group
  std::condition_variable woken_;
  std::unique_ptr<SampleThinner> thinner_;
  std::vector<Event> pushed_;
  TimePoint last_full_copy_;
  bool is_urgent_ = false;
  bool closed_ = false;

  // The two vectors change places, so that an event takes no allocation, and a pop mostly no lock.
  std::vector<Event> batch_;
  std::size_t popped_ = 0;
};

}  // namespace prof
