#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace prof {

struct Instruction {
  enum class Flow : std::uint8_t {
    Next,
    Call,
    Jump,
    Branch,  // a conditional jump
    Return,
    Trap,  // int3, ud2 or hlt
  };

  std::uint64_t address = 0;
  std::string_view bytes;
  Flow flow = Flow::Next;
  std::optional<std::uint64_t> target;  // of a direct call, jump or branch
  std::optional<std::uint64_t> data;    // what a rip-relative operand refers to

  std::uint64_t end() const { return address + bytes.size(); }
};

// Decodes x86-64 with LLVM. An instruction points into the code that it was decoded from.
class Disassembler {
 public:
  Disassembler();
  ~Disassembler();

  // Nothing if the code starts with no valid instruction.
  std::optional<Instruction> decode(std::string_view code, std::uint64_t address) const;
  // From the start, up to the end or to the first invalid instruction.
  std::vector<Instruction> decode_all(std::string_view code, std::uint64_t address) const;
  // In Intel's syntax.
  std::string text(const Instruction& instruction) const;

 private:
  struct Llvm;
  std::unique_ptr<Llvm> llvm_;
};

}  // namespace prof
