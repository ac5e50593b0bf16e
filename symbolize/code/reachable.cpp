#include "symbolize/code/reachable.h"

#include <algorithm>

namespace prof {

std::uint64_t reachable_end(const Disassembler& disassembler, std::string_view code, std::uint64_t start) {
  using enum Instruction::Flow;
  constexpr std::uint64_t function_alignment = 16;
  std::uint64_t furthest_target = start;
  std::uint64_t end = start;
  while (const std::optional<Instruction> next = disassembler.decode(code.substr(end - start), end)) {
    if (next->flow == Trap && furthest_target <= end) break;
    end = next->end();
    if (const std::uint64_t target = next->target.value_or(0);
        next->flow != Call && target > end && target - start < code.size()) {
      const bool follows_padding = code[target - start - 1] == '\xcc';
      const bool may_be_tail_call = next->flow == Jump ? next->address == start || target % function_alignment == 0
                                                       : follows_padding && target % function_alignment == 0;
      if (!may_be_tail_call) furthest_target = std::max(furthest_target, target);
    }
    if ((next->flow == Return || next->flow == Jump || next->flow == Trap) && furthest_target < end) break;
  }
  return end;
}

}  // namespace prof
