#pragma once

#include <cstddef>
#include <cstdint>

namespace prof {

// A register's number within its architecture. The names are x86-64's, in the processor's own numbering, which Windows
// unwind codes use too. In 32-bit code, they stand for their low halves.
enum class Register : std::uint8_t {
  Rax,
  Rcx,
  Rdx,
  Rbx,
  Rsp,
  Rbp,
  Rsi,
  Rdi,
  R8,
  R9,
  R10,
  R11,
  R12,
  R13,
  R14,
  R15,
  Rip
};

// What code that walks a stack must know of a processor. It is assumed to be little-endian, with a stack that grows
// downward and a call instruction that pushes the return address.
struct Arch {
  std::uint8_t word_size = 0;        // of an address and of a stack slot, in bytes: 4 or 8
  std::uint8_t stack_alignment = 0;  // the stack pointer is a multiple of this just before a call
  std::uint8_t register_count = 0;   // registers are numbered from 0, and there are at most max_register_count
  Register instruction_pointer{};
  Register stack_pointer{};
  Register frame_pointer{};

  constexpr bool is_32_bit() const { return word_size == sizeof(std::uint32_t); }
  bool operator==(const Arch&) const = default;
};

inline constexpr Arch x86_64{.word_size = 8,
                             .stack_alignment = 16,
                             .register_count = 17,
                             .instruction_pointer = Register::Rip,
                             .stack_pointer = Register::Rsp,
                             .frame_pointer = Register::Rbp};

// It has no R8 to R15. Linux aligns its stack to 16 bytes by convention, but Windows and older code do not.
inline constexpr Arch x86_32{.word_size = 4,
                             .stack_alignment = 4,
                             .register_count = 17,
                             .instruction_pointer = Register::Rip,
                             .stack_pointer = Register::Rsp,
                             .frame_pointer = Register::Rbp};

// The first address that 32-bit code cannot reach.
inline constexpr std::uint64_t end_of_32_bit_addresses = std::uint64_t{1} << 32;

inline constexpr std::size_t max_register_count = x86_64.register_count;

}  // namespace prof
