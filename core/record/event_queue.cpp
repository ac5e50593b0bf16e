#include "core/record/event_queue.h"

#include <fmt/core.h>

#include "core/record/sample_thinner.h"

namespace prof {
namespace {

// Otherwise a vector that grew would copy every stack.
static_assert(std::is_nothrow_move_constructible_v<Event>);

std::size_t sample_bytes(const Event& event) {
  if (!std::holds_alternative<Sampled>(event.what)) return 0;
  const ThreadSnapshot* snapshot = snapshot_in(event);
  if (!snapshot) return sizeof event;
  constexpr std::size_t usual_frame = sizeof(RuntimeFrame) + 100;  // with its strings
  std::size_t bytes = sizeof event + snapshot->stack.size();
  for (const InterpreterRun& run : snapshot->interpreter.runs) bytes += run.frames.size() * usual_frame;
  return bytes;
}

}  // namespace

EventQueue::EventQueue(std::size_t sample_bytes_limit)
    : limit_(sample_bytes_limit), thinner_(std::make_unique<SampleThinner>()) {}

EventQueue::~EventQueue() = default;

void EventQueue::push(Event event) {
  const std::size_t bytes = sample_bytes(event);
  const std::lock_guard lock(mutex_);
  if (bytes == 0 || sample_bytes_ < limit_) {
    if (!survives_thinning(event)) return;
    const bool was_filling = is_filling();
    sample_bytes_ += bytes;
    if (begins_deep_stacks(event) || (!was_filling && is_filling())) {
      is_urgent_ = true;
      woken_.notify_one();
    }
    pushed_.push_back(std::move(event));
    return;
  }
  const bool is_of_event = is_event(std::get<Sampled>(event.what).metric);
  auto* lost = pushed_.empty() ? nullptr : std::get_if<SamplesLost>(&pushed_.back().what);
  if (lost && lost->are_of_events == is_of_event) {
    ++lost->count;
  } else {
    pushed_.push_back({event.time, SamplesLost{1, is_of_event}});
  }
}

// Such stacks stay cut until the recorder has seen one, and has begun to read the live thread.
bool EventQueue::begins_deep_stacks(const Event& event) {
  constexpr std::chrono::milliseconds still_reading{200};
  const ThreadSnapshot* snapshot = snapshot_in(event);
  if (!snapshot || snapshot->copy_end != CopyEnd::Limit) return false;
  return event.time - std::exchange(last_full_copy_, event.time) > still_reading;
}

// Later events refer to waits, and to samples that are weighed later. Those come from polling, which is far slower than
// unwinding.
bool EventQueue::survives_thinning(Event& event) {
  if (const auto* ended = std::get_if<ThreadEnded>(&event.what)) thinner_->forget(ended->tid);
  auto* sample = std::get_if<Sampled>(&event.what);
  auto* value = sample && sample->metric != waiting_time ? std::get_if<std::int64_t>(&sample->value) : nullptr;
  if (!value) return true;
  const std::uint32_t factor = thinner_->factor_for(sample->tid, sample->metric,
                                                    static_cast<double>(sample_bytes_) / static_cast<double>(limit_));
  *value *= factor;
  return factor > 0;
}

void EventQueue::close() {
  const std::lock_guard lock(mutex_);
  if (const std::uint32_t factor = thinner_->largest_factor(); factor > 1) {
    pushed_.push_back(
        {{},
         Noted{fmt::format(
                   "prof could not keep up, so at times it kept only one sample in {}, chosen at "
                   "random and weighted for the others; a lower -F, or a longer period for an event, would avoid that",
                   factor),
               Noted::Kind::Caveat}});
  }
  closed_ = true;
  woken_.notify_one();
}

std::optional<Event> EventQueue::pop(std::chrono::milliseconds patience) {
  if (popped_ == batch_.size()) {
    batch_.clear();
    popped_ = 0;
    std::unique_lock lock(mutex_);
    if (pushed_.empty()) woken_.wait_for(lock, patience, [this] { return closed_ || is_urgent_; });
    is_urgent_ = false;
    batch_.swap(pushed_);
    if (batch_.empty()) return std::nullopt;
  }
  Event& event = batch_[popped_++];
  sample_bytes_ -= sample_bytes(event);
  return std::move(event);
}

bool EventQueue::is_finished() const {
  const std::lock_guard lock(mutex_);
  return closed_ && pushed_.empty() && popped_ == batch_.size();
}

}  // namespace prof
