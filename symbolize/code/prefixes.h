#pragma once

#include <cstddef>
#include <string_view>

namespace prof {

// How an instruction is encoded, up to its opcode. An MCInst does not tell: it drops prefixes that change nothing,
// and has no offsets.
struct Prefixes {
  std::size_t size = 0;  // of the legacy and REX prefixes
  bool has_lock = false;
  // cs, ds, es or ss. 64-bit code ignores them as segments, and uses them for padding, branch hints and `notrack`.
  bool has_ignored_segment = false;
  bool is_vex = false;  // or EVEX: the encodings of AVX and BMI
};

// The bytes must be those of one valid instruction.
Prefixes prefixes_of(std::string_view instruction);

}  // namespace prof
