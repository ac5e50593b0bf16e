#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "symbolize/code/disassembler.h"

namespace prof {

// How far rsp is below rbp after the prolog of a function that keeps a frame pointer. The code runs from the
// function's start to the place in question. Nothing if the frame's size varies, as with alloca.
std::optional<std::uint64_t> fixed_frame_size(const Disassembler& disassembler, std::string_view code);

}  // namespace prof
