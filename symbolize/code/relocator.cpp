#include "symbolize/code/relocator.h"

#include "symbolize/code/prefixes.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Operation = Instruction::Operation;

// Each of these is followed by 32 bits.
constexpr std::string_view jump_opcode = "\xe9";                  // jmp rel32
constexpr std::string_view push_opcode = "\x68";                  // push imm32, which takes 8 bytes of stack
constexpr std::string_view store_high_half = "\xc7\x44\x24\x04";  // mov dword ptr [rsp + 4], imm32

// jcc rel32
std::string branch_opcode(std::uint8_t condition) { return {'\x0f', static_cast<char>(0x80 | condition)}; }

// `call r/m` and `jmp r/m` share a one-byte opcode, and differ in bits 3 to 5 of the ModRM byte that follows it.
std::string as_jump(const Instruction& indirect_call) {
  constexpr int operation_bits = 7 << 3;
  constexpr int jump_operation = 4 << 3;
  std::string bytes(indirect_call.bytes);
  char& mod_rm = bytes[prefixes_of(bytes).size + 1];
  mod_rm = static_cast<char>((mod_rm & ~operation_bits) | jump_operation);
  return bytes;
}

// Adds an instruction whose last 32 bits are filled in once the stub's address is known.
void emit(PatchSite& site, std::string_view opcode, Fixup::Kind kind, std::uint64_t target) {
  site.relocated += opcode;
  const std::size_t offset = site.relocated.size();
  site.relocated.append(sizeof(std::uint32_t), '\0');
  site.fixups.push_back({kind, offset, site.relocated.size(), target});
}

// Adds `bytes`, which have the same operands in the same places as the instruction.
bool copy(PatchSite& site, const Instruction& instruction, std::string_view bytes) {
  if (instruction.data) {
    // LLVM gives a displacement's value but not its place. If those bytes occur twice, the place is in doubt.
    const auto displacement = static_cast<std::int32_t>(*instruction.data - instruction.end());
    const std::string_view field(reinterpret_cast<const char*>(&displacement), sizeof displacement);
    const std::size_t offset = bytes.find(field);
    if (offset == std::string_view::npos || offset != bytes.rfind(field)) return false;
    const std::size_t start = site.relocated.size();
    site.fixups.push_back({Fixup::Kind::Relative, start + offset, start + bytes.size(), *instruction.data});
  }
  site.relocated += bytes;
  return true;
}

// A stub has no unwind data, so a return address in one would stop exceptions and stack walks. A call therefore
// becomes a push of its original return address, and a jump.
bool relocate_call(PatchSite& site, const Instruction& call) {
  site.emulates_call = true;
  emit(site, push_opcode, Fixup::Kind::LowHalf, call.end());
  emit(site, store_high_half, Fixup::Kind::HighHalf, call.end());
  if (call.target) {
    emit(site, jump_opcode, Fixup::Kind::Relative, *call.target);
    return true;
  }
  // The push has moved rsp, so an operand that uses it would now be wrong.
  if (call.operation != Operation::CallIndirect || call.source == Instruction::Register::Rsp) return false;
  return copy(site, call, as_jump(call));
}

bool relocate(PatchSite& site, const Instruction& instruction) {
  if (instruction.flow == Flow::Call) return relocate_call(site, instruction);
  // A handler of the trap would be told an address in the stub.
  if (instruction.flow == Flow::Trap) return false;
  // The constant may be an address that the loader has yet to relocate, and it would then write into the jump.
  if (instruction.operation == Operation::MoveAbsolute) return false;
  if (!instruction.target) return copy(site, instruction, instruction.bytes);

  if (instruction.flow == Flow::Jump) {
    emit(site, jump_opcode, Fixup::Kind::Relative, *instruction.target);
    return true;
  }
  // Of the other branches, only jcc has a form that reaches far enough.
  if (instruction.operation != Operation::JumpIf) return false;
  emit(site, branch_opcode(instruction.condition), Fixup::Kind::Relative, *instruction.target);
  return true;
}

}  // namespace

ProbeSite::Probe relocate_first_instructions(const std::vector<Instruction>& code) {
  PatchSite site;
  std::uint64_t next = code.front().address;
  for (const Instruction& instruction : code) {
    // What lies in a gap cannot be reached from the entry. It may be data, or where an exception lands.
    if (site.original.size() >= patch_jump_size || instruction.address != next) break;
    site.original += instruction.bytes;
    next = instruction.end();
    const bool returns_into_jump = instruction.flow == Flow::Call && site.original.size() < patch_jump_size;
    if (returns_into_jump || !relocate(site, instruction)) return SkippedSite{"its first instructions cannot be moved"};
  }
  if (site.original.size() < patch_jump_size) return SkippedSite{"it is too short to patch"};
  emit(site, jump_opcode, Fixup::Kind::Relative, next);
  return site;
}

}  // namespace prof
