#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/arch.h"
#include "symbolize/code/instruction.h"

namespace prof {

class Image;
struct RegisterEffect;

// Decodes x86 with LLVM. An instruction points into the code that it was decoded from.
class Disassembler {
 public:
  // `image_base` is what a 32-bit PE file's code adds to a module address.
  explicit Disassembler(const Arch& arch = x86_64, std::uint64_t image_base = 0);
  explicit Disassembler(const Image& image);
  ~Disassembler();

  // Nothing if the code starts with no valid instruction.
  std::optional<Instruction> decode(std::string_view code, std::uint64_t address) const;
  // From the start, up to the end or to the first invalid instruction.
  std::vector<Instruction> decode_all(std::string_view code, std::uint64_t address) const;
  // Not of a call or a return, whose own use of the stack it does not describe.
  RegisterEffect effect_of(const Instruction& instruction) const;
  // In Intel's syntax.
  std::string text(const Instruction& instruction) const;

 private:
  struct Llvm;
  std::unique_ptr<Llvm> llvm_;
};

}  // namespace prof
