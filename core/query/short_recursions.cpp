#include "core/query/short_recursions.h"

#include <algorithm>
#include <array>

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

}  // namespace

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
