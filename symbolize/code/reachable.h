#pragma once

#include <cstdint>
#include <string_view>

#include "symbolize/code/disassembler.h"

namespace prof {

// Where the code that can be reached from the start ends, without following tail calls. It errs on the short side:
// a jump forward to where a function could start is taken for a tail call, and a switch is not followed.
std::uint64_t reachable_end(const Disassembler& disassembler, std::string_view code, std::uint64_t start);

}  // namespace prof
