#include "core/record/perf/off_cpu_tracker.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

// A long wait is reported in pieces, so that a killed recorder has most of it.
constexpr Nanoseconds report_interval = 100ms;
constexpr Nanoseconds longest_wait_for_stack = 1s;

}  // namespace

OffCpuTracker::OffCpuTracker(Pid pid, Tid tid, TimePoint time, Start start, EventQueue& events)
    : pid_(pid),
      tid_(tid),
      events_(events),
      pools_(pid, tid, events),
      state_(start == Start::Forked ? State::Ready : State::Unknown),
      since_(time),
      reported_until_(time),
      last_report_(time) {
  if (start == Start::Forked) ready_clock_ = 0ns;
}

void OffCpuTracker::enter(State state, TimePoint time) {
  time = std::max(time, reported_until_);
  if (state_ == State::Blocked) {
    ended_waits_.push_back({time, time - since_, time - reported_until_, stack_});
  } else if (state_ == State::Ready) {
    ready_by_switches_ += time - since_;
    unreported_ready_ += time - since_;
  }
  state_ = state;
  since_ = reported_until_ = time;
  stack_.reset();
}

void OffCpuTracker::switched_in(TimePoint time) {
  if (state_ == State::Unknown) state_ = State::Blocked;
  enter(State::Running, time);
}

// A thread that has both inherited an event and been given one has each record twice, which only splits an interval.
void OffCpuTracker::switched_out(TimePoint time, bool was_preempted) {
  enter(was_preempted ? State::Ready : State::Blocked, time);
}

void OffCpuTracker::looked(TimePoint time, Look look) {
  // The count grows when the thread gets a CPU. If it had a switch during the look, the two cannot be lined up.
  const bool is_whole = since_ <= look.start;
  if (look.ready_clock && is_whole) {
    const Nanoseconds gain = *look.ready_clock - ready_clock_.value_or(*look.ready_clock);
    settle_waits(std::max(gain - std::exchange(ready_by_switches_, {}), 0ns));
    ready_clock_ = look.ready_clock;
  }

  const bool is_blocked = state_ == State::Blocked || state_ == State::Unknown;
  if (!is_whole || !is_blocked || stack_ || std::holds_alternative<NotBlocked>(look.stack)) return;
  state_ = State::Blocked;
  if (auto* snapshot = std::get_if<ThreadSnapshot>(&look.stack)) {
    stack_ = pools_.send(time, CapturedStack{std::move(*snapshot)});
  } else {
    events_.push({{}, Noted{std::move(std::get<StackDenied>(look.stack).reason), Noted::Kind::Caveat}});
    stack_ = pools_.send(time, NoStack{});
  }
}

// The latency is shared equally among the wake-ups, shortest wait first so that what one cannot bear goes to the rest.
void OffCpuTracker::settle_waits(Nanoseconds wake_latency) {
  std::vector<Wait*> by_length;
  by_length.reserve(ended_waits_.size());
  for (Wait& wait : ended_waits_) by_length.push_back(&wait);
  std::ranges::sort(by_length, {}, &Wait::unreported);
  auto left = static_cast<std::int64_t>(by_length.size());
  for (Wait* wait : by_length) {
    const Nanoseconds part = std::min(wait->unreported, wake_latency / left--);
    wait->unreported -= part;
    wake_latency -= part;
    unreported_ready_ += part;
  }
  for (const Wait& wait : ended_waits_) pools_.add_wait(wait.end, wait.length, wait.unreported, wait.stack);
  ended_waits_.clear();
}

void OffCpuTracker::report(TimePoint time) {
  if (time - last_report_ < report_interval) return;
  last_report_ = time;
  if (stack_ && time > reported_until_) pools_.add_part(time, time - std::exchange(reported_until_, time), *stack_);
  if (!ended_waits_.empty() && time - ended_waits_.front().end > longest_wait_for_stack) {
    settle_waits(0ns);
    ready_clock_.reset();
  }
  pools_.empty_older_than(time - longest_wait_for_stack);
  if (unreported_ready_ > 0ns) events_.push({time, WasReady{pid_, tid_, std::exchange(unreported_ready_, {})}});
}

void OffCpuTracker::finish(TimePoint time) {
  enter(State::Unknown, time);
  settle_waits(0ns);
  ready_clock_.reset();
  pools_.empty_older_than(TimePoint::max());
  if (unreported_ready_ > 0ns) events_.push({time, WasReady{pid_, tid_, std::exchange(unreported_ready_, {})}});
}

}  // namespace prof
