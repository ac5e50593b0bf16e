#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "symbolize/code/register_effect.h"
#include "symbolize/unwind/frame_registers.h"

namespace prof {

// A value in terms of a register at some earlier or later point: base + offsets[0], which is then, for each load,
// replaced by the word of the stack at that address plus the next offset.
struct SymbolicValue {
  Register base{};
  std::uint8_t loads = 0;
  std::array<std::uint32_t, 3> offsets{};  // in two's complement

  SymbolicValue plus(std::int64_t offset) const;
  // Nothing if that would take too many loads.
  std::optional<SymbolicValue> loaded() const;
  std::optional<std::uint64_t> evaluate(const KnownRegisters& registers, const StackReader& stack) const;
  bool operator==(const SymbolicValue&) const = default;
};

// How to get from one address to its caller, in terms of the registers there.
struct InferredRule {
  SymbolicValue return_slot;  // the address of the return address
  std::array<std::optional<SymbolicValue>, general_register_count> caller_registers;
  bool passes_call = false;  // on the path that it was worked out along

  // Turns a frame's registers into its caller's. False if a register or the copy of the stack lacks something.
  bool apply(KnownRegisters& registers, const StackReader& stack) const;
};

// The registers and the stack after some instructions, in terms of the registers before them.
class SymbolicFrame {
 public:
  SymbolicFrame();

  void run(const RegisterEffect& effect);
  // A callee is taken to leave every register alone. Code that relied on one that it does not would be broken.
  void pass_call() { has_passed_call_ = true; }

  // If the instructions led to a return: the rule for where they began.
  std::optional<InferredRule> rule_before() const;
  // If they began at a function's start: the rule for where they have led.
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
  bool has_passed_call_ = false;
};

}  // namespace prof
