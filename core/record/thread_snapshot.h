#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

namespace prof {

// In the processor's own numbering, which Windows unwind codes use too.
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

struct Registers {
  std::array<std::uint64_t, 17> values{};

  std::uint64_t& operator[](Register name) { return values[static_cast<std::size_t>(name)]; }
  std::uint64_t operator[](Register name) const { return values[static_cast<std::size_t>(name)]; }
};

// A thread's user-mode state at one instant: all that an unwinder may know of it.
struct ThreadSnapshot {
  Registers registers;
  std::string stack;                // the bytes from rsp upward; they may stop short of the stack's base
  bool knows_all_registers = true;  // otherwise only rip and rsp, as of a thread that is blocked on Linux

  // The eight bytes at an address, if they were copied.
  std::optional<std::uint64_t> read(std::uint64_t address) const {
    const std::uint64_t offset = address - registers[Register::Rsp];
    std::uint64_t value = 0;
    if (stack.size() < sizeof value || offset > stack.size() - sizeof value) return std::nullopt;
    std::memcpy(&value, stack.data() + offset, sizeof value);
    return value;
  }
};

}  // namespace prof
