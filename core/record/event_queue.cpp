#include "core/record/event_queue.h"

namespace prof {
namespace {

std::size_t sample_bytes(const Event& event) {
  const auto* sample = std::get_if<Sampled>(&event.what);
  if (!sample) return 0;
  const auto* captured = std::get_if<CapturedStack>(&sample->stack);
  if (!captured || !captured->user) return sizeof event;
  constexpr std::size_t usual_frame = sizeof(RuntimeFrame) + 100;  // with its strings
  std::size_t bytes = sizeof event + captured->user->stack.size();
  for (const InterpreterRun& run : captured->user->interpreter.runs) bytes += run.frames.size() * usual_frame;
  return bytes;
}

}  // namespace

void EventQueue::push(Event event) {
  const std::size_t bytes = sample_bytes(event);
  const std::lock_guard lock(mutex_);
  if (sample_bytes_ + bytes <= limit_) {
    sample_bytes_ += bytes;
    events_.push_back(std::move(event));
  } else if (auto* lost = events_.empty() ? nullptr : std::get_if<SamplesLost>(&events_.back().what)) {
    ++lost->count;
  } else {
    events_.push_back({event.time, SamplesLost{1}});
  }
}

void EventQueue::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  closing_.notify_one();
}

std::optional<Event> EventQueue::pop(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (events_.empty()) closing_.wait_for(lock, patience, [this] { return closed_; });
  if (events_.empty()) return std::nullopt;
  std::optional<Event> event = std::move(events_.front());
  events_.pop_front();
  sample_bytes_ -= sample_bytes(*event);
  return event;
}

bool EventQueue::is_finished() const {
  const std::lock_guard lock(mutex_);
  return closed_ && events_.empty();
}

}  // namespace prof
