#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/profile/arch.h"

namespace prof {

// One entry of .pdata, as in the file: a function, or one part of it.
struct FunctionEntry {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t unwind_info = 0;
};

// What one instruction of a prolog did to the stack or to a general register.
struct PrologStep {
  enum class Kind : std::uint8_t {
    Push,          // pushed `saved`
    Allocate,      // lowered rsp by `bytes`
    SetFrame,      // set the frame register
    Save,          // stored `saved` at `bytes` above the frame's base
    MachineFrame,  // an interruption left rip and rsp on the stack, under `bytes` of error code
  };

  Kind kind{};
  std::uint8_t done_at = 0;  // the offset of the next instruction, from the entry's begin
  Register saved{};
  std::uint32_t bytes = 0;
};

// An UNWIND_INFO record, less what does not lead to the caller: handlers and XMM registers.
struct UnwindInfo {
  std::vector<PrologStep> steps;  // last first
  std::optional<Register> frame_register;
  std::uint32_t frame_offset = 0;        // of the frame register, above the frame's base
  std::optional<FunctionEntry> chained;  // the part whose whole prolog ran before this one's

  // Version 2 lists the epilogs: where each begins, counted back from the entry's end, and their common size.
  std::vector<std::uint32_t> epilogs;
  std::uint32_t epilog_size = 0;
};

// Throws Error for a damaged record, or a version other than 1 and 2.
UnwindInfo parse_unwind_info(std::string_view bytes);

}  // namespace prof
