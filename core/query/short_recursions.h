#pragma once

#include "core/profile/profile.h"
#include "core/query/functions.h"

namespace prof {

// A recursion of depth N can have a sample at each depth, and walking all of those stacks takes N² steps. This gives
// each stack a caller to walk to in place of its own, which skips a deep recursion's repeats beyond the first few.
// The walk still meets every frame and every pair of caller and callee, in the same order of first appearance.
// It is empty if no stack is deep enough to need it.
Table<StackId, StackId> callers_past_repeats(const Profile& profile, const Functions& functions);

// In functions, inlined ones included. Trees fold such a recursion into one node, so they lose nothing by the above.
inline constexpr std::size_t longest_folded_cycle = 32;

}  // namespace prof
