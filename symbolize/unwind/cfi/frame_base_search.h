#pragma once

#include <functional>
#include <optional>

#include "symbolize/code/frame_size.h"
#include "symbolize/unwind/walk.h"

// Of a blocked thread's registers, Linux tells only rip and rsp. A frame whose tables start from another, such as rbp,
// is a dead end unless a callee saved that. These try the values that it can have, and give the caller only where the
// stack leaves no doubt.
namespace prof {

using CallerByBase = std::function<std::optional<FrameRegisters>(std::uint64_t base)>;

// For a frame whose prolog bounds its size. Exactly one value must lead to a return address.
std::optional<FrameRegisters> caller_of_bounded_frame(const Walk& walk, FrameSize size, const CallerByBase& caller_by);

// For GCC's frames that realign the stack and store their CFA. They can have any size, but keep a copy of their return
// address just above rbp, so a value is right if the rule leads from it to that same address, further up.
std::optional<FrameRegisters> caller_of_realigned_frame(const Walk& walk, const CallerByBase& caller_by);

}  // namespace prof
