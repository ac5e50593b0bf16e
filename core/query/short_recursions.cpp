#include "core/query/short_recursions.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

namespace prof {
namespace {

// Looking for repeats costs a walk of its own, which pays only in stacks deeper than ordinary ones.
constexpr std::uint32_t deepest_ordinary_stack = 256;
constexpr std::size_t kept_repeats = 2;

// The stack without its last cycle of frames, if enough repeats of that come before; otherwise the stack itself.
StackId without_last_repeat(const Profile& profile, const Functions& functions, const Table<StackId, StackId>& callers,
                            StackId stack) {
  static_assert((kept_repeats + 1) * longest_folded_cycle <= deepest_ordinary_stack);
  std::array<StackId, (kept_repeats + 1) * longest_folded_cycle> chain{stack};
  for (std::size_t index = 1; index < chain.size(); ++index) chain[index] = callers[chain[index - 1]];
  const auto is_same_frame = [&](StackId left, StackId right) {
    return profile.stacks[left].frame == profile.stacks[right].frame;
  };

  std::size_t steps = 0;
  for (std::size_t length = 1; length <= longest_folded_cycle; ++length) {
    steps += functions.places_of(profile.stacks[chain[length - 1]].frame).size();
    if (steps > longest_folded_cycle) break;
    if (std::equal(chain.data(), chain.data() + kept_repeats * length, chain.data() + length, is_same_frame))
      return chain[length];
  }
  return stack;
}

// Of each stack that is deeper than ordinary ones, and of each caller of such a one.
std::unordered_multimap<StackId, StackId> deep_callees(const Profile& profile, std::vector<StackId>& outermost) {
  std::unordered_multimap<StackId, StackId> callees;
  Table<StackId, std::uint32_t> depths(profile.stacks.size());
  for (const StackId id : profile.stacks.ids()) {
    if (is_root(id)) continue;
    depths[id] = depths[profile.stacks[id].caller] + 1;
    if (depths[id] == deepest_ordinary_stack + 1) outermost.push_back(id);
    if (depths[id] > deepest_ordinary_stack + 1) callees.emplace(profile.stacks[id].caller, id);
  }
  return callees;
}

// Visits the deep stacks depth first, with the set of calls that the stack in hand has made.
class KnownCallSkipper {
 public:
  KnownCallSkipper(const Profile& profile, const std::function<bool(ModuleId)>& shows)
      : profile_(profile), shows_(shows) {}

  Table<StackId, StackId> run() && {
    std::vector<StackId> outermost;
    const auto callees = deep_callees(profile_, outermost);
    if (outermost.empty()) return {};
    for (const Stack& stack : profile_.stacks) callers_.add(stack.caller);
    for (const StackId id : outermost) pending_.push_back({.stack = id});
    while (!pending_.empty()) {
      const Visit visit = pending_.back();
      pending_.pop_back();
      if (visit.call_to_forget) {
        calls_.erase(*visit.call_to_forget);
        continue;
      }
      const auto [same, state] = enter(visit);
      for (auto [callee, end] = callees.equal_range(visit.stack); callee != end; ++callee) {
        callers_[callee->second] = same;
        pending_.push_back({callee->second, state});
      }
    }
    return std::move(callers_);
  }

 private:
  struct State {
    std::optional<FrameId> last_shown;
    StackId last_new_call = whole_root;  // nothing before it may be skipped
  };
  struct Visit {
    StackId stack{};
    State of_caller;
    std::optional<std::uint64_t> call_to_forget;  // in place of the rest, on the way back
  };

  // Gives a stack that sums cannot tell from this one.
  std::pair<StackId, State> enter(const Visit& visit) {
    constexpr int longest_round = 256;
    const FrameId frame = profile_.stacks[visit.stack].frame;
    const State& before = visit.of_caller;
    if (!shows_(profile_.frames[frame].module)) return {visit.stack, before};
    if (!before.last_shown) return {visit.stack, {frame, visit.stack}};
    const std::uint64_t call = std::uint64_t{number(*before.last_shown)} << 32 | number(frame);
    if (calls_.insert(call).second) {
      pending_.push_back({.call_to_forget = call});
      return {visit.stack, {frame, visit.stack}};
    }
    StackId earlier = visit.stack;
    for (int step = 0; step < longest_round && earlier != before.last_new_call; ++step) {
      earlier = callers_[earlier];
      if (profile_.stacks[earlier].frame == frame) return {earlier, {frame, before.last_new_call}};
    }
    return {visit.stack, {frame, before.last_new_call}};
  }

  const Profile& profile_;
  const std::function<bool(ModuleId)>& shows_;
  Table<StackId, StackId> callers_;
  std::vector<Visit> pending_;
  std::unordered_set<std::uint64_t> calls_;
};

}  // namespace

Table<StackId, StackId> callers_past_known_calls(const Profile& profile, const std::function<bool(ModuleId)>& shows) {
  return KnownCallSkipper(profile, shows).run();
}

Table<StackId, StackId> callers_past_repeats(const Profile& profile, const Functions& functions) {
  Table<StackId, StackId> callers(profile.stacks.size());
  Table<StackId, std::uint32_t> depths(profile.stacks.size());
  bool skips_any = false;
  for (const StackId id : profile.stacks.ids()) {
    if (is_root(id)) continue;
    const StackId own = profile.stacks[id].caller;
    callers[id] = depths[own] > deepest_ordinary_stack ? without_last_repeat(profile, functions, callers, own) : own;
    depths[id] = depths[callers[id]] + 1;
    skips_any = skips_any || callers[id] != own;
  }
  if (!skips_any) return {};
  return callers;
}

}  // namespace prof
