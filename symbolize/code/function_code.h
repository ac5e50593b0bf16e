#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "core/base/address_range.h"
#include "symbolize/code/instruction.h"

namespace prof {

// The instructions that can be reached from one function's entry, or by an exception. Whatever else lies within its
// extent may be data, as in hand-written assembly.
struct FunctionCode {
  std::vector<AddressRange> parts;           // its own extent, and then those of the parts that were split off it
  std::vector<Instruction> instructions;     // in the order of the parts, and by address within each
  std::set<std::uint64_t> indirect_targets;  // where its indirect jumps may lead within it
  bool has_unreached_code = false;           // or data that was not recognised as padding or a table

  std::uint64_t entry() const { return parts.front().start; }
  bool contains(std::uint64_t address) const;
  // Whether that instruction is a jump to another function.
  bool is_tail_jump(std::size_t index) const;
  // Whether it has a jump whose table may have been missed, and could lead anywhere in it.
  bool has_hidden_targets() const;
};

bool is_part_of_epilog(const Instruction& instruction);
// One through a fixed slot, such as the GOT's, is a tail call.
bool is_computed_jump(const Instruction& instruction);
// A nop of any length, or int3.
bool is_filler(const Instruction& instruction);

}  // namespace prof
