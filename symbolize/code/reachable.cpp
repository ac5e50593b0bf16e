#include "symbolize/code/reachable.h"

#include <algorithm>

#include "symbolize/code/padding.h"

namespace prof {
namespace {

using enum Instruction::Flow;

constexpr std::uint64_t function_alignment = 16;  // of MSVC, GCC and clang, when they optimise

// Whether a jump or branch forward, to an address within `code`, could lead to another function.
bool may_be_tail_call(const Instruction& jump, std::string_view code, std::uint64_t start) {
  const bool is_aligned = *jump.target % function_alignment == 0;
  if (jump.flow == Jump) return is_aligned || jump.address == start;
  // Conditional tail calls are rare, so they need more evidence.
  return is_aligned && code[*jump.target - start - 1] == padding_byte;
}

}  // namespace

std::uint64_t reachable_end(const Disassembler& disassembler, std::string_view code, std::uint64_t start) {
  std::uint64_t furthest_target = start;
  std::uint64_t end = start;
  while (const std::optional<Instruction> next = disassembler.decode(code.substr(end - start), end)) {
    if (next->flow == Trap && furthest_target <= end) break;
    end = next->end();
    const std::uint64_t target = next->target.value_or(0);
    const bool jumps_forward = next->flow != Call && target > end && target - start < code.size();
    if (jumps_forward && !may_be_tail_call(*next, code, start)) furthest_target = std::max(furthest_target, target);
    const bool falls_through = next->flow != Return && next->flow != Jump && next->flow != Trap;
    if (!falls_through && furthest_target < end) break;
  }
  return end;
}

}  // namespace prof
