#include "core/record/joining/caller_evidence.h"

#include <algorithm>

#include "core/base/flat_map.h"

namespace prof {
namespace {

using namespace std::chrono_literals;

// A run is consecutive looks that agree. This many are enough where no look within reach disagrees.
constexpr std::ptrdiff_t least_run = 5;
// With fewer between two changes, the callers may as well change between any two looks.
constexpr std::ptrdiff_t least_run_beside_change = 12;
constexpr Nanoseconds distrust_after_brief_run = 5s;
// There must be a look this near on each side. With one side only, a short first or last phase would get the callers of
// its neighbour.
constexpr Nanoseconds farthest_next_look = 100ms;
// A thread that is seldom in the frame has often left it again by the time of a look. What that then finds are the
// frame's remains, under the callers of something else.
constexpr std::size_t most_looks_for_each_vote = 5;

bool is_same_activation(const UnwoundFrame& left, const UnwoundFrame& right) {
  const auto function_of = [](const UnwoundFrame& frame) {
    return frame.function_start.value_or(frame.lookup_address());
  };
  return left.stack_pointer == right.stack_pointer && left.source == right.source &&
         function_of(left) == function_of(right);
}

std::vector<std::uint64_t> hash_callers(std::span<const UnwoundFrame> frames) {
  std::vector<std::uint64_t> hashes(frames.size());
  const MixedHash mix;
  for (std::size_t index = frames.size() - 1; index > 0; --index) {
    const UnwoundFrame& caller = frames[index];
    hashes[index - 1] = mix(mix(hashes[index] + reinterpret_cast<std::uintptr_t>(caller.source)) + caller.address);
  }
  return hashes;
}

}  // namespace

std::optional<std::size_t> find_outermost(std::span<const UnwoundFrame> frames, std::span<const UnwoundFrame> stack) {
  const auto found = std::ranges::lower_bound(stack, frames.back().stack_pointer, {}, &UnwoundFrame::stack_pointer);
  if (found == stack.end() || !is_same_activation(*found, frames.back())) return std::nullopt;
  const auto index = static_cast<std::size_t>(found - stack.begin());
  // A frame that had made no call comes and goes too quickly to tell anything.
  for (std::size_t inward = 1; inward < frames.size() && inward <= index; ++inward) {
    const UnwoundFrame& callee = frames[frames.size() - 1 - inward];
    if (!callee.is_return_address) break;
    if (!is_same_activation(callee, stack[index - inward])) return std::nullopt;
  }
  return index;
}

void CallerEvidence::add_look(TimePoint time, std::span<const UnwoundFrame> frames) {
  if (frames.empty()) return looks_.push_back({time});
  const bool is_part_of_last = last_stack_ && frames.size() <= last_stack_->frames.size() &&
                               std::ranges::equal(frames, std::span(last_stack_->frames).last(frames.size()));
  if (!is_part_of_last)
    last_stack_ = std::make_shared<WholeStack>(WholeStack{{frames.begin(), frames.end()}, hash_callers(frames)});
  looks_.push_back({time, last_stack_, last_stack_->frames.size() - frames.size()});
}

void CallerEvidence::forget_before(TimePoint time) {
  while (!looks_.empty() && looks_.front().time < time) looks_.pop_front();
  std::erase_if(unsteady_until_, [&](const auto& entry) { return entry.second < time; });
}

void CallerEvidence::collect_votes(std::span<const UnwoundFrame> outermost, TimePoint time) {
  votes_.clear();
  for (std::size_t index = 0; index < looks_.size(); ++index) {
    const Look& look = looks_[index];
    if (!look.stack || std::chrono::abs(look.time - time) > reach) continue;
    if (const auto found = find_outermost(outermost, std::span(look.stack->frames).subspan(look.first)))
      votes_.push_back({index, look.first + *found, look.stack->callers_hashes[look.first + *found]});
  }
}

// The first and the last run may go on out of reach.
bool CallerEvidence::has_brief_run() const {
  std::optional<std::ptrdiff_t> last_change;
  for (std::ptrdiff_t index = 1; index < std::ssize(votes_); ++index) {
    if (votes_[index].callers_hash == votes_[index - 1].callers_hash) continue;
    if (last_change && index - *last_change < least_run_beside_change) return true;
    last_change = index;
  }
  return false;
}

CallerEvidence::Verdict CallerEvidence::judge(std::span<const UnwoundFrame> outermost, TimePoint time) {
  using enum Verdict::Kind;
  collect_votes(outermost, time);
  const std::uint64_t place = outermost.back().stack_pointer;
  if (has_brief_run()) unsteady_until_[place] = time + distrust_after_brief_run;
  if (const auto unsteady = unsteady_until_.find(place); unsteady != unsteady_until_.end() && time < unsteady->second)
    return {Contradicted};
  if (votes_.empty()) return {Unseen};

  const auto time_of = [&](const Vote& vote) { return looks_[vote.look].time; };
  const auto next = std::ranges::lower_bound(votes_, time, {}, time_of);
  const auto before = next == votes_.begin() ? next : next - 1;
  const auto after = next == votes_.end() ? before : next;
  const auto differs = [&](const Vote& vote) { return vote.callers_hash != before->callers_hash; };
  if (differs(*after)) return {Contradicted};

  const auto run_start = std::find_if(std::make_reverse_iterator(before), votes_.rend(), differs).base();
  const auto run_end = std::find_if(after, votes_.end(), differs);
  const std::ptrdiff_t run = run_end - run_start;
  if (run < std::ssize(votes_) && run < least_run_beside_change) return {Contradicted};

  const bool is_enclosed = time_of(*before) <= time && time_of(*after) >= time &&
                           std::max(time - time_of(*before), time_of(*after) - time) <= farthest_next_look;
  const bool is_dense = run_end[-1].look - run_start->look < most_looks_for_each_vote * static_cast<std::size_t>(run);
  return {run >= least_run && is_enclosed && is_dense ? Agreed : Weak,
          std::span(looks_[before->look].stack->frames).subspan(before->frame + 1), before->callers_hash};
}

}  // namespace prof
