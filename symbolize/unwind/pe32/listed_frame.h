#pragma once

#include <cstdint>
#include <optional>

#include "symbolize/unwind/inferred/symbolic_frame.h"

namespace prof {

// What a 32-bit module's unwind tables say of one address.
struct ListedFrame {
  std::uint64_t function_start = 0;
  std::optional<InferredRule> rule;  // nothing if prof cannot express it
};

// A rule by which every register that a callee must preserve is as its caller left it. It has no return slot yet.
inline InferredRule rule_without_saves() {
  InferredRule rule{.word_size = x86_32.word_size};
  for (const Register name : {Register::Rbx, Register::Rbp, Register::Rsi, Register::Rdi})
    rule.caller_registers[static_cast<std::size_t>(name)] = SymbolicValue{name};
  return rule;
}

}  // namespace prof
