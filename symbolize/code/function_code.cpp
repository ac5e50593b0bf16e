#include "symbolize/code/function_code.h"

#include <algorithm>
#include <array>

#include "symbolize/code/prefixes.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Operation = Instruction::Operation;

bool follows_epilog(const FunctionCode& code, std::size_t index) {
  return index > 0 && is_part_of_epilog(code.instructions[index - 1]);
}

}  // namespace

bool is_part_of_epilog(const Instruction& instruction) {
  const bool raises_stack = instruction.operation == Operation::Add || instruction.operation == Operation::Move;
  return instruction.operation == Operation::Pop || instruction.operation == Operation::Leave ||
         (raises_stack && instruction.destination == Instruction::Register::Rsp);
}

bool is_computed_jump(const Instruction& instruction) {
  return instruction.flow == Flow::Jump && !instruction.target && !instruction.data;
}

bool is_filler(const Instruction& instruction) {
  using namespace std::string_view_literals;
  // The oldest 32-bit processors have no long nop, so assemblers copy a register to itself, mostly by lea.
  constexpr std::array self_copies{"\x89\xf6"sv,         "\x8d\x76\0"sv,           "\x8d\x74\x26\0"sv,
                                   "\x8d\xb6\0\0\0\0"sv, "\x8d\xb4\x26\0\0\0\0"sv, "\x8d\xbc\x27\0\0\0\0"sv};
  const std::string_view past_cs = instruction.bytes.substr(instruction.bytes.starts_with('\x2e') ? 1 : 0);
  if (instruction.is_32_bit && std::ranges::find(self_copies, past_cs) != self_copies.end()) return true;
  const std::string_view opcode = instruction.bytes.substr(prefixes_of(instruction.bytes).size);
  return instruction.bytes == "\xcc" || instruction.bytes == "\x90" || instruction.bytes == "\x66\x90" ||
         opcode.starts_with("\x0f\x1f");
}

bool FunctionCode::contains(std::uint64_t address) const {
  return std::ranges::any_of(parts, [&](const AddressRange& part) { return part.contains(address); });
}

// An indirect jump is a switch, unless it goes through a GOT slot, has nowhere to go in the function, or follows an
// epilog.
bool FunctionCode::is_tail_jump(std::size_t index) const {
  const Instruction& instruction = instructions[index];
  if (instruction.flow != Flow::Jump && instruction.flow != Flow::Branch) return false;
  if (instruction.target) return !contains(*instruction.target);
  return instruction.data || indirect_targets.empty() || follows_epilog(*this, index);
}

bool FunctionCode::has_hidden_targets() const {
  for (std::size_t index = 0; has_unreached_code && index < instructions.size(); ++index) {
    if (is_computed_jump(instructions[index]) && !follows_epilog(*this, index)) return true;
  }
  return false;
}

}  // namespace prof
