#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/profile/arch.h"

// What unwinding must read from the machine code, because no table says it.
namespace prof {

// Neither pattern below reaches further than this from the address in question.
inline constexpr std::size_t longest_pattern = 64;

// Code that may be the rest of an epilog, once the fixed frame is freed: pops, then a way out.
// Up to and at the instruction that frees the frame, the prolog's record still holds.
struct EpilogTail {
  enum class Exit : std::uint8_t {
    Leaves,        // a return, or an indirect jump in a form that compilers keep for tail calls
    DirectJump,    // a tail call only if the target is a function
    IndirectJump,  // looks the same as a switch
  };

  std::vector<Register> pops;
  Exit exit{};
  std::uint64_t target = 0;  // of a direct jump
};

std::optional<EpilogTail> match_epilog_tail(std::string_view code, std::uint64_t address);

// The registers on the stack, last pushed first, if the code is inside ___chkstk_ms; otherwise none.
// That stack probe of MinGW's has no .pdata entry, though it is no leaf in Windows' sense.
std::vector<Register> pushed_by_stack_probe(std::string_view code_before, std::string_view code);

}  // namespace prof
