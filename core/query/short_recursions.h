#pragma once

#include <functional>

#include "core/profile/profile.h"
#include "core/query/functions.h"

namespace prof {

// A recursion of depth N can have a sample at each depth, and walking all of those stacks takes N² steps. This gives
// each stack a caller to walk to in place of its own, which skips a deep recursion's repeats beyond the first few.
// The walk still meets every frame and every pair of caller and callee, in the same order of first appearance.
// It is empty if no stack is deep enough to need it.
Table<StackId, StackId> callers_past_repeats(const Profile& profile, const Functions& functions);

// The same for sums that need each caller and callee once, and not the shape of the stack. It also skips the rounds of
// a recursion that has no period, such as a parser's, wherever a round adds no pair that the stack had not had. Frames
// that are not shown count for nothing.
Table<StackId, StackId> callers_past_known_calls(const Profile& profile, const std::function<bool(ModuleId)>& shows);

// In functions, inlined ones included. Trees fold such a recursion into one node, so they lose nothing by the above.
inline constexpr std::size_t longest_folded_cycle = 32;

}  // namespace prof
