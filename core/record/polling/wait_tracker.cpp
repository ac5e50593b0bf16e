#include "core/record/polling/wait_tracker.h"

#include <algorithm>

namespace prof {
namespace {

// A long wait is reported in pieces, so that a killed recorder has most of it and a time range can select part of it.
constexpr Nanoseconds report_interval = std::chrono::milliseconds(100);
constexpr int most_attempts = 4;

}  // namespace

void WaitTracker::inspect(ThreadInspector& thread, const SnapshotExtender& extend, const TimeSource& time,
                          Nanoseconds elapsed, std::vector<Event>& out) {
  std::optional<CpuClocks> clocks = thread.clocks();
  if (clocks && clocks == clocks_in_wait_) return extend_wait(time.now(), elapsed, out);
  // From being woken until it had a CPU, its clocks stood still too.
  if (clocks && clocks_in_wait_ && clocks->ready && clocks_in_wait_->ready)
    unreported_ -= std::min(unreported_, *clocks->ready - *clocks_in_wait_->ready);
  end_wait(time.now(), out);
  if (!clocks) return;

  const auto read_stack = [&] {
    BlockedStack stack = thread.read_blocked_stack();
    if (auto* snapshot = std::get_if<ThreadSnapshot>(&stack); snapshot && extend) extend(*snapshot);
    return stack;
  };
  BlockedStack found = read_stack();
  if (std::holds_alternative<NotBlocked>(found)) return;
  // It was blocked, so the time is waiting. If it woke during the copy, its next wait is most likely of the same kind.
  const auto is_unchanged = [&] {
    const std::optional<CpuClocks> before = std::exchange(clocks, thread.clocks());
    return before && clocks && before->switches == clocks->switches;
  };
  bool has_stayed_blocked = is_unchanged();
  for (int attempt = 1; !has_stayed_blocked && attempt < most_attempts; ++attempt) {
    BlockedStack again = read_stack();
    has_stayed_blocked = is_unchanged() && std::holds_alternative<ThreadSnapshot>(again);
    if (has_stayed_blocked) found = std::move(again);
  }

  SampledStack stack = NoStack{};
  if (auto* snapshot = std::get_if<ThreadSnapshot>(&found)) {
    // If it ran meanwhile, the copy may be torn. The time is still waiting, but has no callers.
    if (!has_stayed_blocked) {
      snapshot->stack = {};
      snapshot->interpreter = {};
    }
    stack = CapturedStack{std::move(*snapshot)};
  } else {
    out.push_back({{}, Noted{std::move(std::get<StackDenied>(found).reason), Noted::Kind::Caveat}});
  }
  begin_wait(time.now(), elapsed, std::move(stack), out);
  if (has_stayed_blocked) clocks_in_wait_ = clocks;
}

void WaitTracker::begin_wait(TimePoint now, Nanoseconds elapsed, SampledStack stack, std::vector<Event>& out) {
  end_wait(now, out);
  began_ = now;
  out.push_back({now, Sampled{pid_, tid_, waiting_time, elapsed.count(), std::move(stack)}});
}

void WaitTracker::extend_wait(TimePoint now, Nanoseconds elapsed, std::vector<Event>& out) {
  unreported_ += elapsed;
  if (unreported_ >= report_interval) report_rest(now, out);
}

void WaitTracker::end_wait(TimePoint now, std::vector<Event>& out) {
  if (unreported_ > Nanoseconds{}) report_rest(now, out);
  began_.reset();
  clocks_in_wait_.reset();
}

void WaitTracker::report_rest(TimePoint now, std::vector<Event>& out) {
  const Nanoseconds rest = std::exchange(unreported_, {});
  out.push_back({now, Sampled{pid_, tid_, waiting_time, rest.count(), SameStackAs{began_.value()}}});
}

}  // namespace prof
