#include "symbolize/code/relocator.h"

#include "core/base/byte_reader.h"
#include "core/calls/patching/probe_writer.h"
#include "symbolize/code/encoding.h"
#include "symbolize/code/prefixes.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Operation = Instruction::Operation;

// Each of these is followed by 32 bits.
constexpr std::string_view jump_opcode = "\xe9";                  // jmp rel32
constexpr std::string_view push_opcode = "\x68";                  // push imm32, which takes a word of stack
constexpr std::string_view store_high_half = "\xc7\x44\x24\x04";  // mov dword ptr [rsp + 4], imm32

constexpr unsigned push_operation = 6;  // as ModRm::call and ModRm::jump

// `call r/m`, `jmp r/m` and `push r/m` share a one-byte opcode, and differ in bits 3 to 5 of the ModRM byte after it.
std::string with_operation(const Instruction& indirect, unsigned operation) {
  constexpr unsigned operation_bits = 7 << 3;
  std::string bytes(indirect.bytes);
  char& mod_rm = bytes[prefixes_of(bytes).size + 1];
  mod_rm = static_cast<char>((mod_rm & ~operation_bits) | operation << 3);
  return bytes;
}

// Whether the jump's operand has the same value as a push's would, under a lower stack pointer.
bool has_pushable_target(const Instruction& jump) {
  const std::size_t opcode = prefixes_of(jump.bytes).size;
  const ModRm operand{byte_at(jump.bytes, opcode + 1)};
  constexpr unsigned rsp_or_r12 = 4;
  const bool may_use_rsp = operand.has_sib() && (byte_at(jump.bytes, opcode + 2) & 7U) == rsp_or_r12;
  const bool is_16_bit = jump.bytes.substr(0, opcode).find('\x66') != std::string_view::npos;
  return byte_at(jump.bytes, opcode) == ModRm::indirect_opcode && operand.operation() == ModRm::jump && !may_use_rsp &&
         !is_16_bit;
}

bool is_rip_relative(const Instruction& instruction) { return instruction.data && !instruction.is_32_bit; }

// LLVM gives a displacement's value but not its place. If those bytes occur twice, the place is in doubt.
std::optional<std::size_t> displacement_offset(const Instruction& instruction) {
  const auto displacement = static_cast<std::int32_t>(*instruction.data - instruction.end());
  const std::string_view field(reinterpret_cast<const char*>(&displacement), sizeof displacement);
  const std::size_t offset = instruction.bytes.find(field);
  if (offset == std::string_view::npos || offset != instruction.bytes.rfind(field)) return std::nullopt;
  return offset;
}

// Adds `bytes`, which have the same operands in the same places as the instruction.
void copy(Hook& hook, const Instruction& instruction, std::string_view bytes) {
  const std::size_t start = hook.stub.size();
  if (is_rip_relative(instruction)) {
    hook.fixups.push_back(
        {Fixup::Kind::Relative, start + *displacement_offset(instruction), start + bytes.size(), *instruction.data});
  }
  hook.stub += bytes;
}

// A stub has no unwind data, so a return address in one would stop exceptions and stack walks. A call therefore
// becomes a push of its original return address, and a jump. 32-bit code that calls to learn its own address needs that
// too.
void relocate_call(Hook& hook, const Instruction& call) {
  hook.emulates_call = true;
  hook.add_instruction(push_opcode, Fixup::Kind::LowHalf, call.end());
  if (!call.is_32_bit) hook.add_instruction(store_high_half, Fixup::Kind::HighHalf, call.end());
  if (call.target) {
    hook.add_instruction(jump_opcode, Fixup::Kind::Relative, *call.target);
  } else {
    copy(hook, call, with_operation(call, ModRm::jump));
  }
}

// Replaces a direct jump or branch with what `add_code` adds.
void add_if_taken(Hook& hook, const Instruction& jump, const std::function<void()>& add_code) {
  hook.original += jump.bytes;
  if (jump.flow == Flow::Jump) return add_code();
  hook.stub += {static_cast<char>(0x70 | (jump.condition ^ 1)), '\0'};  // the opposite jcc rel8, over that code
  const std::size_t start = hook.stub.size();
  add_code();
  hook.stub[start - 1] = static_cast<char>(hook.stub.size() - start);
}

// The constant may be an address that the loader has yet to relocate, and it would then write into the jump.
bool may_hold_address(const Instruction& instruction) {
  return instruction.operation == Operation::MoveAbsolute && instruction.bytes.ends_with(std::string_view("\0\0", 2));
}

// With an address-size prefix, it counts from the low half of rip, and LLVM does not report it as rip-relative.
bool has_short_address(const Instruction& instruction) {
  return instruction.bytes.substr(0, prefixes_of(instruction.bytes).size).find('\x67') != std::string_view::npos;
}

}  // namespace

bool can_relocate(const Instruction& instruction) {
  // A handler of a trap would be told an address in the stub, and a thread can stay in a system call for ever.
  const bool is_system_call = instruction.bytes == "\x0f\x05" || instruction.bytes.starts_with('\xcd');  // or int
  if (instruction.flow == Flow::Trap || is_system_call || may_hold_address(instruction)) return false;
  if (is_rip_relative(instruction) && !displacement_offset(instruction)) return false;
  if (!instruction.target && has_short_address(instruction)) return false;
  // The push of the return address moves rsp, so an operand that uses it would then be wrong.
  if (instruction.flow == Flow::Call && !instruction.target)
    return instruction.operation == Operation::CallIndirect && instruction.source != Instruction::Register::Rsp;
  // Of the other branches, only jcc has a form that reaches far enough.
  return !instruction.target || instruction.flow == Flow::Call || instruction.flow == Flow::Jump ||
         instruction.operation == Operation::JumpIf;
}

void relocate(Hook& hook, const Instruction& instruction) {
  hook.original += instruction.bytes;
  if (instruction.flow == Flow::Call) return relocate_call(hook, instruction);
  if (!instruction.target) return copy(hook, instruction, instruction.bytes);
  const std::string branch_opcode{'\x0f', static_cast<char>(0x80 | instruction.condition)};  // jcc rel32
  hook.add_instruction(instruction.flow == Flow::Jump ? jump_opcode : branch_opcode, Fixup::Kind::Relative,
                       *instruction.target);
}

void relocate_tail_jump(Hook& hook, const Instruction& jump, std::uint32_t function, std::uint32_t target) {
  if (jump.target) {
    return add_if_taken(hook, jump, [&] {
      add_probe(hook, stubs::TailJump, target, function);
      hook.add_instruction(jump_opcode, Fixup::Kind::Relative, *jump.target);
    });
  }
  if (!has_pushable_target(jump)) {
    add_probe(hook, stubs::TailJump, 0, function);
  } else {
    add_probe(hook, stubs::IndirectJump, [&] {
      copy(hook, jump, with_operation(jump, push_operation));
      add_push(hook, function);
    });
  }
  relocate(hook, jump);
}

void relocate_jump_to_return(Hook& hook, const Instruction& jump, const Instruction& ret, std::uint32_t function) {
  add_if_taken(hook, jump, [&] {
    add_probe(hook, stubs::EndCall, 0, function);
    hook.stub += ret.bytes;
  });
}

void add_relocation(Hook& hook, const Instruction& instruction, std::size_t offset, std::uint64_t image_base,
                    std::size_t stub_start) {
  const std::uint64_t target = ByteReader(instruction.bytes.substr(offset)).fixed<std::uint32_t>() - image_base;
  hook.relocations.push_back({Fixup::Kind::LowHalf, instruction.address + offset - hook.address, 0, target});
  // A copy may have been made into a push or a jump, which changes only its ModRM byte.
  std::vector<std::string> forms{std::string(instruction.bytes)};
  if (instruction.flow == Flow::Call) forms = {with_operation(instruction, ModRm::jump)};
  if (instruction.flow == Flow::Jump) forms.push_back(with_operation(instruction, push_operation));
  for (const std::string& form : forms) {
    if (const std::size_t copy = hook.stub.find(form, stub_start); copy != std::string::npos)
      hook.fixups.push_back({Fixup::Kind::LowHalf, copy + offset, 0, target});
  }
}

void add_jump_back(Hook& hook) {
  hook.add_instruction(jump_opcode, Fixup::Kind::Relative, hook.address + hook.original.size());
}

}  // namespace prof
