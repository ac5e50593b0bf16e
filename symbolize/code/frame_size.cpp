#include "symbolize/code/frame_size.h"

namespace prof {
namespace {

using enum Instruction::Operation;
using Register = Instruction::Register;

std::int64_t push_size_of(const Instruction& instruction) {
  return (instruction.is_32_bit ? x86_32 : x86_64).word_size;
}

bool copies_rsp_to(Register base, const Instruction& instruction) {
  return instruction.operation == Move && instruction.destination == base && instruction.source == Register::Rsp;
}

// The most that it lowers rsp by, if it aligns the stack.
std::optional<std::int64_t> padding_of(const Instruction& instruction) {
  const std::int64_t alignment = -std::int64_t{instruction.immediate.value_or(0)};
  const std::int64_t push_size = push_size_of(instruction);
  const bool aligns = instruction.operation == And && instruction.destination == Register::Rsp;
  return aligns && alignment >= push_size && alignment <= std::int64_t{largest_stack_alignment}
             ? std::optional(alignment - push_size)
             : std::nullopt;
}

// Compilers write `add rsp, -128` for `sub rsp, 128`, as it is shorter.
std::int64_t stack_allocated_by(const Instruction& instruction) {
  if (instruction.operation == Push) return push_size_of(instruction);
  if (instruction.destination != Register::Rsp) return 0;
  const std::int64_t amount = instruction.immediate.value_or(0);
  return instruction.operation == Subtract ? amount : instruction.operation == Add ? -amount : 0;
}

// Aligning the stack, or alloca. `mov rsp, rbp` is neither: it is part of an epilog.
bool moves_rsp_by_unknown_amount(const Instruction& instruction, Register base) {
  if (instruction.destination != Register::Rsp) return false;
  if (instruction.operation == Move) return instruction.source != base;
  return instruction.operation == And || !instruction.immediate;
}

}  // namespace

std::optional<FrameSize> frame_size(const Disassembler& disassembler, std::string_view code,
                                    Instruction::Register base) {
  std::optional<FrameSize> size;
  bool is_in_prolog = true;
  for (const Instruction& instruction : disassembler.decode_all(code, 0)) {
    if (const std::optional<std::int64_t> padding = padding_of(instruction); padding && size && is_in_prolog) {
      size->most += *padding;
    } else if (moves_rsp_by_unknown_amount(instruction, base)) {
      return std::nullopt;
    } else if (!size) {
      if (copies_rsp_to(base, instruction)) size.emplace();
    } else if (is_in_prolog) {
      size = {size->least + stack_allocated_by(instruction), size->most + stack_allocated_by(instruction)};
      is_in_prolog = instruction.flow == Instruction::Flow::Next;
    }
  }
  return size;
}

}  // namespace prof
