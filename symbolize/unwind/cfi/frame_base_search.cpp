#include "symbolize/unwind/cfi/frame_base_search.h"

namespace prof {
namespace {

// Arguments that were pushed for a call make a frame larger than its prolog did. What is then taken for the caller is
// not aligned, or is not just after a call.
bool is_plausible(const Walk& walk, const std::optional<FrameRegisters>& caller) {
  return caller && caller->sp % walk.arch().stack_alignment == 0 &&
         walk.judge_return_address(caller->ip) == ReturnEvidence::FollowsCall;
}

}  // namespace

std::optional<FrameRegisters> caller_of_bounded_frame(const Walk& walk, FrameSize size, const CallerByBase& caller_by) {
  std::optional<FrameRegisters> found;
  for (std::uint64_t padding = 0; padding <= size.most - size.least; padding += walk.arch().word_size) {
    const std::optional<FrameRegisters> caller = caller_by(walk.registers().sp + size.least + padding);
    if (!is_plausible(walk, caller)) continue;
    if (found) return std::nullopt;
    found = caller;
  }
  return found;
}

std::optional<FrameRegisters> caller_of_realigned_frame(const Walk& walk, const CallerByBase& caller_by) {
  const std::uint64_t word = walk.arch().word_size;
  for (std::uint64_t rbp = walk.registers().sp; const auto copy = walk.stack().read(rbp + word); rbp += word) {
    const std::optional<FrameRegisters> caller = caller_by(rbp);
    const bool is_just_above = caller && caller->sp > rbp + 2 * word && caller->sp - rbp <= 2 * largest_stack_alignment;
    if (is_just_above && caller->ip == *copy && is_plausible(walk, caller)) return caller;
  }
  return std::nullopt;
}

}  // namespace prof
