#include "symbolize/code/frame_size.h"

namespace prof {
namespace {

using enum Instruction::Operation;
using Register = Instruction::Register;

constexpr std::int64_t push_size = 8;

bool sets_frame_pointer(const Instruction& instruction) {
  return instruction.operation == Move && instruction.destination == Register::Rbp &&
         instruction.source == Register::Rsp;
}

// Compilers write `add rsp, -128` for `sub rsp, 128`, as it is shorter.
std::int64_t stack_allocated_by(const Instruction& instruction) {
  if (instruction.operation == Push) return push_size;
  if (instruction.destination != Register::Rsp) return 0;
  const std::int64_t amount = instruction.immediate.value_or(0);
  return instruction.operation == Subtract ? amount : instruction.operation == Add ? -amount : 0;
}

// Aligning the stack, or alloca. `mov rsp, rbp` is neither: it is part of an epilog.
bool moves_rsp_by_unknown_amount(const Instruction& instruction) {
  if (instruction.destination != Register::Rsp) return false;
  if (instruction.operation == Move) return instruction.source != Register::Rbp;
  return instruction.operation == And || !instruction.immediate;
}

}  // namespace

std::optional<std::uint64_t> fixed_frame_size(const Disassembler& disassembler, std::string_view code) {
  std::optional<std::uint64_t> size;
  bool is_in_prolog = true;
  for (const Instruction& instruction : disassembler.decode_all(code, 0)) {
    if (moves_rsp_by_unknown_amount(instruction)) return std::nullopt;
    if (!size) {
      if (sets_frame_pointer(instruction)) size = 0;
    } else if (is_in_prolog) {
      *size += stack_allocated_by(instruction);
      is_in_prolog = instruction.flow == Instruction::Flow::Next;
    }
  }
  return size;
}

}  // namespace prof
