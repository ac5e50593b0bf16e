#include "symbolize/unwind/pdata/frame_cursor.h"

#include <algorithm>
#include <limits>

namespace prof {

using Kind = PrologStep::Kind;

bool FrameCursor::pop_and_return(const std::vector<Register>& pops) {
  is_at_return_address_ = true;
  return std::ranges::all_of(pops, [&](Register target) { return pop(target); }) && pop(Register::Rip);
}

bool FrameCursor::undo_prologs(const UnwindChain& chain, std::uint64_t offset) {
  for (const UnwindInfo& info : chain.links) {
    const std::uint64_t base = frame_base(info, offset);
    for (const PrologStep& step : info.steps) {
      if (step.done_at > offset) continue;
      if (!undo(step, base)) return false;
      if (step.kind == Kind::MachineFrame) return true;
    }
    offset = std::numeric_limits<std::uint64_t>::max();
  }
  return pop_and_return({});
}

// Where rsp stood at the end of the prolog. The frame register still tells it after alloca.
std::uint64_t FrameCursor::frame_base(const UnwindInfo& info, std::uint64_t offset) const {
  const auto is_yet_to_set_frame = [&](const PrologStep& step) {
    return step.kind == Kind::SetFrame && step.done_at > offset;
  };
  if (!info.frame_register || std::ranges::any_of(info.steps, is_yet_to_set_frame)) return rsp();
  return registers_[*info.frame_register] - info.frame_offset;
}

bool FrameCursor::undo(const PrologStep& step, std::uint64_t frame_base) {
  std::uint64_t& stack_pointer = registers_[Register::Rsp];
  switch (step.kind) {
    case Kind::Push:
      return pop(step.saved);
    case Kind::Allocate:
      stack_pointer += step.bytes;
      return true;
    case Kind::SetFrame:
      stack_pointer = frame_base;
      return true;
    case Kind::Save:
      // A slot below the copy has been freed, so the register has been restored already.
      registers_[step.saved] = thread_.read(frame_base + step.bytes).value_or(registers_[step.saved]);
      return true;
    case Kind::MachineFrame:
      is_at_return_address_ = false;
      stack_pointer += step.bytes;
      if (!pop(Register::Rip)) return false;
      stack_pointer += 16;  // cs and the flags
      return pop(Register::Rsp);
  }
  return false;
}

bool FrameCursor::pop(Register target) {
  const std::optional<std::uint64_t> value = thread_.read(rsp());
  if (!value) return false;
  registers_[Register::Rsp] += sizeof *value;
  registers_[target] = *value;
  return true;
}

}  // namespace prof
