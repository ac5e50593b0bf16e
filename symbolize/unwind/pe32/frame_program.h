#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "symbolize/unwind/inferred/symbolic_frame.h"

namespace prof {

// The sizes in bytes that a record of frame data has beside its program.
struct FrameSizes {
  std::uint32_t locals = 0;
  std::uint32_t saved_registers = 0;
  std::uint32_t parameters = 0;
};

// The rule that a program of frame data comes to. That is a list of assignments in postfix, such as
// "$T0 $ebp = $eip $T0 4 + ^ =", where ^ loads a word. What counts from esp is approximate, as a program knows nothing
// of the arguments that have been pushed for a call. Nothing if it is malformed, or does not say where eip is.
std::optional<InferredRule> rule_of_frame_program(std::string_view program, const FrameSizes& sizes);

}  // namespace prof
