#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>

#include "core/record/event.h"

namespace prof {

// Carries events from the sampler's thread to the recorder's. The sampler never waits here: when the recorder is
// too far behind, samples are turned into SamplesLost, and every other kind of event is still kept.
class EventQueue {
 public:
  explicit EventQueue(std::size_t sample_bytes_limit = std::size_t{256} << 20) : limit_(sample_bytes_limit) {}

  void push(Event event);
  // No more events will come.
  void close();

  // The oldest event. With none at hand, waits out `patience` or until close(), so that the recorder works in
  // batches and a push wakes nobody.
  std::optional<Event> pop(std::chrono::milliseconds patience);
  bool is_finished() const;

 private:
  const std::size_t limit_;
  mutable std::mutex mutex_;
  std::condition_variable closing_;
  std::deque<Event> events_;
  std::size_t sample_bytes_ = 0;
  bool closed_ = false;
};

}  // namespace prof
