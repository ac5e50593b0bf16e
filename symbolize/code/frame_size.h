#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "symbolize/code/disassembler.h"

namespace prof {

// That prof allows for. AVX-512 needs 64.
inline constexpr std::uint32_t largest_stack_alignment = 256;

// It is a range if the prolog aligns the stack.
struct FrameSize {
  std::uint64_t least = 0;
  std::uint64_t most = 0;

  bool operator==(const FrameSize&) const = default;
};

// How far rsp is below `base`, the register that a function's prolog copied it to. The code runs from the function's
// start to the place in question. Nothing if the frame's size is not bounded, as with alloca.
std::optional<FrameSize> frame_size(const Disassembler& disassembler, std::string_view code,
                                    Instruction::Register base);

}  // namespace prof
