#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "core/record/thread_snapshot.h"

namespace prof {

// The registers that every stepper follows from frame to frame. Nearly all compiled code needs no others to find its
// caller.
struct FrameRegisters {
  std::uint64_t ip = 0;             // the instruction pointer
  std::uint64_t sp = 0;             // the stack pointer
  std::optional<std::uint64_t> fp;  // the frame pointer, unless its value in this frame is not known
  // False in the innermost frame, and in one that was interrupted: there, ip can be at any instruction.
  bool is_return_address = false;

  // A call can be the last instruction of a function or a mapping, so a return address is looked up one byte back.
  std::uint64_t lookup_address() const { return ip - (is_return_address ? 1 : 0); }
  bool operator==(const FrameRegisters&) const = default;
};

// All of a frame's registers, for a stepper that needs more than those three.
class KnownRegisters {
 public:
  explicit KnownRegisters(const ThreadSnapshot& thread)
      : values_(thread.registers),
        is_known_(thread.knows_all_registers ? (1ULL << thread.arch.register_count) - 1 : 0) {}

  std::optional<std::uint64_t> operator[](Register name) const {
    return is_known_[static_cast<std::size_t>(name)] ? std::optional(values_[name]) : std::nullopt;
  }
  void set(Register name, std::optional<std::uint64_t> value) {
    values_[name] = value.value_or(0);
    is_known_[static_cast<std::size_t>(name)] = value.has_value();
  }
  void forget_all() { is_known_.reset(); }

 private:
  Registers values_;
  std::bitset<max_register_count> is_known_;
};

}  // namespace prof
