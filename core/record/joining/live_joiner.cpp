#include "core/record/joining/live_joiner.h"

#include <ranges>

namespace prof {
namespace {

// After its last cut. What has been learned of a thread's unsteady frames goes with it.
constexpr std::chrono::seconds longest_watch{5};

}  // namespace

void LiveJoiner::see(ThreadId thread, const UnwoundSample& sample, std::size_t kernel_frames, Unwinder& unwinder) {
  auto watched = threads_.find(thread);
  if (watched == threads_.end()) {
    if (!read_ || !sample.lacks_only_memory()) return;
    watched = threads_.emplace(thread, JoinedThread{{profile_.threads[thread].tid, profile_.info.period()}}).first;
  }
  if (sample.lacks_only_memory()) {
    watched->second.cuts.push_back({sample.time - start_,
                                    static_cast<std::uint32_t>(sample.frames.size() + kernel_frames),
                                    sample.outermost_frames()});
  }
  watched->second.watch.see(sample, unwinder);
}

void LiveJoiner::add(const Sample& sample) {
  const auto watched = threads_.find(sample.thread);
  if (watched == threads_.end() || (watched->second.cuts.empty() && watched->second.held.empty()))
    return profile_.samples.push_back(sample);
  watched->second.held.push_back(sample);
}

bool LiveJoiner::read_stacks(const TimeSource& time) {
  if (threads_.empty()) return false;
  const TimePoint now = time.now();
  if (!reading_.is_due(now)) return true;
  bool has_any = false;
  for (auto& [id, thread] : threads_) {
    if (now - thread.watch.last_cut() > CallerEvidence::reach) {
      thread.watch.forget_reads();
      continue;
    }
    has_any = true;
    thread.watch.read(read_, time);
  }
  if (has_any) reading_.done(now, time.now());
  return has_any;
}

void LiveJoiner::settle(Nanoseconds time) {
  if (time - settled_ < read_interval) return;
  settled_ = time;
  for (auto& [id, thread] : threads_) release(thread, time - CallerEvidence::reach);
  std::erase_if(threads_, [&](const auto& thread) {
    return thread.second.held.empty() && start_ + time - thread.second.watch.last_cut() > longest_watch;
  });
}

void LiveJoiner::settle_all() {
  for (auto& [id, thread] : std::exchange(threads_, {})) release(thread, Nanoseconds::max());
}

void LiveJoiner::renumber_stacks(const std::function<StackId(StackId)>& new_id) {
  callers_by_hash_.clear();
  for (auto& [id, thread] : threads_) {
    for (Sample& sample : thread.held) sample.stack = new_id(sample.stack);
  }
}

std::vector<ThreadId> LiveJoiner::threads() const {
  const auto ids = std::views::keys(threads_);
  return {ids.begin(), ids.end()};
}

void LiveJoiner::release(JoinedThread& thread, Nanoseconds until) {
  std::deque<CutSample>& cuts = thread.cuts;
  for (; !thread.held.empty() && thread.held.front().time <= until; thread.held.pop_front()) {
    Sample& sample = thread.held.front();
    if (sample.metric == running_time && sample.cut_reason != CutReason::NotRecorded) {
      // Those before it were given no weight.
      while (!cuts.empty() && cuts.front().time < sample.time) cuts.pop_front();
      if (!cuts.empty() && cuts.front().time == sample.time) {
        join(sample, cuts.front(), thread.watch.evidence());
        cuts.pop_front();
      }
    }
    profile_.samples.push_back(sample);
  }
}

// A StackJoiner may have joined the sample already, to an earlier one. That stands unless a look speaks against it.
void LiveJoiner::join(Sample& sample, const CutSample& cut, CallerEvidence& evidence) {
  using enum CallerEvidence::Verdict::Kind;
  const CallerEvidence::Verdict verdict = evidence.judge(cut.outermost, start_ + sample.time);
  if (verdict.kind == Agreed) {
    sample.stack = with_callers(sample.stack, cut.own_frames, callers_of(verdict));
    sample.joined_after = cut.own_frames;
    return;
  }
  if (sample.joined_after == 0 || verdict.kind == Unseen) return;
  if (verdict.kind == Weak && with_callers(sample.stack, cut.own_frames, callers_of(verdict)) == sample.stack) return;
  sample.stack = with_callers(sample.stack, cut.own_frames, truncated_root);
  sample.joined_after = 0;
}

StackId LiveJoiner::callers_of(const CallerEvidence::Verdict& verdict) {
  const auto [entry, is_new] = callers_by_hash_.try_emplace(verdict.callers_hash, whole_root);
  if (!is_new) return entry->second;
  for (const UnwoundFrame& frame : std::views::reverse(verdict.callers))
    entry.value() = interner_.intern(Stack{entry->second, interner_.intern(frame_of_(frame))});
  return entry->second;
}

StackId LiveJoiner::with_callers(StackId stack, std::uint32_t own_frames, StackId callers) {
  own_frames_.clear();
  for (; own_frames_.size() < own_frames; stack = profile_.stacks[stack].caller)
    own_frames_.push_back(profile_.stacks[stack].frame);
  for (const FrameId frame : std::views::reverse(own_frames_)) callers = interner_.intern(Stack{callers, frame});
  return callers;
}

}  // namespace prof
