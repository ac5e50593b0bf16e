#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace prof {

// One x86 instruction, with as much of its meaning as prof's analyses of code ask about.
struct Instruction {
  enum class Flow : std::uint8_t {
    Next,
    Call,
    Jump,
    Branch,  // a conditional jump
    Return,
    Trap,
  };

  // Those with operands are only the forms as wide as an address. Every other form, and every other instruction, is
  // Other.
  enum class Operation : std::uint8_t {
    Other,
    Nop,        // 0x90, not the long ones
    EndBranch,  // endbr64 or endbr32
    Push,       // of a register
    Pop,        // into a register
    Leave,
    Move,          // destination = source
    Add,           // destination += immediate
    Subtract,      // destination -= immediate or source
    And,           // destination &= immediate
    MoveAbsolute,  // movabs: it holds a whole 64-bit constant or address
    JumpIf,        // jcc, on `condition`
    JumpOnCount,   // loop or jrcxz, which have only an 8-bit displacement
    CallIndirect,  // a near call through `source`, or through memory with `source` as the base
    Trap,          // int3, ud2 or hlt
    Return,        // which pops `immediate` bytes of arguments, if it has that
  };

  enum class Register : std::uint8_t { None, Rsp, Rbp, Other };

  std::uint64_t address = 0;
  std::string_view bytes;
  Flow flow = Flow::Next;
  bool is_32_bit = false;

  // The operands are set only where the operation's comment names them.
  Operation operation = Operation::Other;
  Register destination = Register::None;
  Register source = Register::None;
  std::uint8_t condition = 0;  // as x86 encodes it in the low four bits of the opcode
  std::optional<std::int32_t> immediate;

  std::optional<std::uint64_t> target;       // of a direct call, jump or branch
  std::optional<std::uint64_t> data;         // what a rip-relative operand refers to; in 32-bit code, an absolute one
  std::optional<std::int32_t> displacement;  // in 32-bit code, of a memory operand that has a base register
  // Its last immediate or displacement that is large enough to be an address, in code that is not position-independent.
  std::optional<std::uint64_t> absolute;

  std::uint64_t end() const { return address + bytes.size(); }
};

}  // namespace prof
