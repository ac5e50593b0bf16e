#pragma once

#include <cstdint>

namespace prof {

// Why unwinding stopped short of a thread's first frame. The values are stored in recordings.
enum class CutReason : std::uint8_t {
  NotRecorded = 0,    // the stack is whole, or the recording is older than reasons
  TooDeep = 1,        // the stack is larger than its copy
  UntouchedPage = 2,  // the kernel's copy stops at a page that the thread has never used
  SignalStack = 3,    // a handler ran on a stack of its own, and only that was copied
  NoUnwindData = 4,   // the code has neither unwind tables nor frame pointers
  UnknownCaller = 5,  // the tables led to no known code
  NoRegisters = 6,    // the thread was blocked, and the frame needs a register that Linux does not tell then
  NoStack = 7,        // none of the stack could be read
};

inline constexpr CutReason last_cut_reason = CutReason::NoStack;

}  // namespace prof
