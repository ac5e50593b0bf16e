#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "symbolize/code/register_effect.h"
#include "symbolize/unwind/frame_registers.h"

namespace prof {

class Walk;

// A value in terms of a register at some earlier or later point: base + offsets[0], which is then, for each load,
// replaced by the word of the stack at that address plus the next offset.
struct SymbolicValue {
  Register base{};
  std::uint8_t loads = 0;
  std::array<std::uint32_t, 3> offsets{};  // in two's complement
  // The first offset may be off: it follows from the stack pointer after a call that may have popped arguments.
  bool is_approximate = false;

  SymbolicValue plus(std::int64_t offset) const;
  // Nothing if that would take too many loads.
  std::optional<SymbolicValue> loaded() const;
  // `correction` is added to the first offset if that is approximate.
  std::optional<std::uint64_t> evaluate(const KnownRegisters& registers, const StackReader& stack,
                                        std::int32_t correction) const;
  bool operator==(const SymbolicValue&) const = default;
};

// How to get from one address to its caller, in terms of the registers there.
struct InferredRule {
  SymbolicValue return_slot;  // the address of the return address
  std::array<std::optional<SymbolicValue>, general_register_count> caller_registers;
  bool passes_call = false;  // on the path that it was worked out along
  std::uint8_t word_size = x86_64.word_size;

  // Turns a frame's registers into its caller's. False if a register or the copy of the stack lacks something.
  bool apply(KnownRegisters& registers, const StackReader& stack, std::int32_t correction = 0) const;
  // The same for a walk, which it moves to the caller.
  bool step(Walk& walk, std::int32_t correction = 0) const;
};

// What a call does to its caller's frame. In 64-bit code, that is nothing.
struct CallEffect {
  std::optional<std::int32_t> popped = 0;  // bytes of arguments; nothing if that is not known
  bool builds_frame = false;               // for its caller, as MSVC's __SEH_prolog4 and __chkstk do
};

// The registers and the stack after some instructions, in terms of the registers before them.
class SymbolicFrame {
 public:
  explicit SymbolicFrame(const Arch& arch = x86_64);

  void run(const RegisterEffect& effect);
  // A callee is taken to leave the other registers alone. Code that relied on one that it does not would be broken.
  void pass_call(const CallEffect& effect);

  bool has_passed_call() const { return has_passed_call_; }

  // If the instructions led to a return: the rule for where they began.
  std::optional<InferredRule> rule_before() const;
  // If they began at a function's start: the rule for where they have led. If that is approximate, its slot
  // may be too high.
  std::optional<InferredRule> rule_after() const;

 private:
  using Value = std::optional<SymbolicValue>;

  Value& operator[](Register name) { return registers_[static_cast<std::size_t>(name)]; }
  const Value& operator[](Register name) const { return registers_[static_cast<std::size_t>(name)]; }
  Value address(Register base, std::int64_t offset) const;
  Value load(const Value& address) const;
  void store(const Value& address, const Value& value);
  void pop(std::optional<Register> into);

  std::array<Value, general_register_count> registers_;
  std::vector<std::pair<SymbolicValue, Value>> stores_;  // each address once
  std::uint8_t word_size_;
  bool has_passed_call_ = false;
};

}  // namespace prof
