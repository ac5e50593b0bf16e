#include "symbolize/code/moved_code.h"

#include "symbolize/code/encoding.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Kind = ProbeSite::Fixup::Kind;

constexpr std::size_t jump_size = 5;

// Adds an instruction that ends with 32 bits of an address.
void add(ProbeSite& site, std::string_view opcode, Kind kind, std::uint64_t target) {
  site.moved += opcode;
  site.fixups.push_back({kind, site.moved.size(), site.moved.size() + 4, target});
  site.moved.append(4, '\0');
}

bool copy(ProbeSite& site, const Instruction& instruction, std::string_view bytes) {
  if (instruction.data) {
    const auto distance = static_cast<std::int32_t>(*instruction.data - instruction.end());
    const std::string_view field(reinterpret_cast<const char*>(&distance), sizeof distance);
    const std::size_t offset = bytes.find(field);
    if (offset == std::string_view::npos || offset != bytes.rfind(field)) return false;
    site.fixups.push_back(
        {Kind::Relative, site.moved.size() + offset, site.moved.size() + bytes.size(), *instruction.data});
  }
  site.moved += bytes;
  return true;
}

// The callee must return into the function itself: a return address in the stub would stop exceptions and unwinding.
bool move_call(ProbeSite& site, const Instruction& call) {
  site.fakes_call = true;
  add(site, "\x68", Kind::Low, call.end());               // push
  add(site, "\xc7\x44\x24\x04", Kind::High, call.end());  // mov dword ptr [rsp + 4]
  if (call.target) {
    add(site, "\xe9", Kind::Relative, *call.target);
    return true;
  }
  const std::size_t operand = call.bytes.find('\xff') + 1;
  if (ModRm{byte_at(call.bytes, operand)}.has_sib()) return false;  // it may be counted from rsp, which has moved
  std::string jump(call.bytes);
  jump[operand] = static_cast<char>(jump[operand] ^ (ModRm::call ^ ModRm::jump) << 3);
  return copy(site, call, jump);
}

bool move(ProbeSite& site, const Instruction& instruction) {
  const std::string_view bytes = instruction.bytes;
  if (instruction.flow == Flow::Call) return move_call(site, instruction);
  // The loader may yet relocate a 64-bit constant, and would write into the jump.
  const bool has_wide_constant =
      bytes.size() >= 9 &&
      ((byte_at(bytes, bytes.size() - 9) & 0xf8U) == 0xb8 || (byte_at(bytes, bytes.size() - 9) & 0xfcU) == 0xa0) &&
      bytes.size() <= 10;
  if (!instruction.target)
    return instruction.flow != Flow::Trap && !has_wide_constant && copy(site, instruction, bytes);
  if (instruction.flow == Flow::Jump) {
    add(site, "\xe9", Kind::Relative, *instruction.target);
    return true;
  }
  const unsigned opcode = byte_at(bytes, bytes.size() == 2 ? 0 : 1);
  if ((opcode & 0xf0U) != (bytes.size() == 2 ? 0x70 : 0x80)) return false;
  add(site, std::string{'\x0f', static_cast<char>(0x80 | (opcode & 0xfU))}, Kind::Relative, *instruction.target);
  return true;
}

}  // namespace

void move_first_instructions(ProbeSite& site, const std::vector<Instruction>& code) {
  for (const Instruction& instruction : code) {
    if (site.original.size() >= jump_size || instruction.address != site.entry + site.original.size()) break;
    site.original += instruction.bytes;
    const bool returns_inside = instruction.flow == Flow::Call && site.original.size() < jump_size;
    if (returns_inside || !move(site, instruction)) {
      site.skip_reason = "its first instructions cannot be moved";
      return;
    }
  }
  if (site.original.size() < jump_size) site.skip_reason = "it is too short to patch";
  add(site, "\xe9", Kind::Relative, site.entry + site.original.size());
}

}  // namespace prof
