#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "core/profile/arch.h"

namespace prof {

inline constexpr std::size_t general_register_count = 16;

// What one instruction does to the whole general registers, as far as that can move or save a stack frame.
struct RegisterEffect {
  enum class Kind : std::uint8_t {
    Other,  // it only overwrites those in `overwritten`
    Copy,   // value = base + offset
    Load,   // value = [base + offset]
    Store,  // [base + offset] = value
    Push,
    Pop,
    Leave,
  };

  Kind kind = Kind::Other;
  std::optional<Register> value;  // none for a push or pop of anything else
  Register base{};
  std::int32_t offset = 0;
  std::bitset<general_register_count> overwritten;
};

}  // namespace prof
