#include "symbolize/unwind/pdata/pdata_rule.h"

#include <algorithm>
#include <limits>

namespace prof {

PdataRule PdataRule::popping(const std::vector<Register>& pops) {
  PdataRule rule;
  for (const Register name : pops) rule.actions_.push_back({Action::Kind::Pop, name});
  rule.actions_.push_back({Action::Kind::Pop, Register::Rip});
  return rule;
}

PdataRule PdataRule::undoing_prologs(const UnwindChain& chain, std::uint64_t offset) {
  PdataRule rule;
  for (const UnwindInfo& info : chain.links) {
    rule.add_base(info, offset);
    for (const PrologStep& step : info.steps) {
      if (step.done_at > offset) continue;
      rule.add_undoing(step);
      if (rule.is_machine_frame_) return rule;
    }
    offset = std::numeric_limits<std::uint64_t>::max();  // the prologs of the later links have run whole
  }
  rule.actions_.push_back({Action::Kind::Pop, Register::Rip});
  return rule;
}

void PdataRule::add_base(const UnwindInfo& info, std::uint64_t offset) {
  const auto uses_base = [&](const PrologStep& step) {
    return step.done_at <= offset && (step.kind == PrologStep::Kind::SetFrame || step.kind == PrologStep::Kind::Save);
  };
  const auto is_yet_to_set_frame = [&](const PrologStep& step) {
    return step.done_at > offset && step.kind == PrologStep::Kind::SetFrame;
  };
  if (std::ranges::none_of(info.steps, uses_base)) return;
  if (info.frame_register && std::ranges::none_of(info.steps, is_yet_to_set_frame)) {
    actions_.push_back({Action::Kind::FindBase, *info.frame_register, info.frame_offset});
  } else {
    actions_.push_back({Action::Kind::FindBase, Register::Rsp});
  }
}

void PdataRule::add_undoing(const PrologStep& step) {
  using enum Action::Kind;
  switch (step.kind) {
    case PrologStep::Kind::Push:
      actions_.push_back({Pop, step.saved});
      break;
    case PrologStep::Kind::Allocate:
      actions_.push_back({.kind = Free, .bytes = step.bytes});
      break;
    case PrologStep::Kind::SetFrame:
      actions_.push_back({FreeToBase});
      break;
    case PrologStep::Kind::Save:
      actions_.push_back({Restore, step.saved, step.bytes});
      break;
    case PrologStep::Kind::MachineFrame:
      // From the top: an error code, if any; rip; cs and the flags; rsp.
      actions_.push_back({.kind = Free, .bytes = step.bytes});
      actions_.push_back({Pop, Register::Rip});
      actions_.push_back({.kind = Free, .bytes = 2 * x86_64.word_size});
      actions_.push_back({Pop, Register::Rsp});
      is_machine_frame_ = true;
      break;
  }
}

bool PdataRule::apply(KnownRegisters& registers, const StackReader& stack) const {
  std::uint64_t base = 0;
  for (const Action& action : actions_) {
    const std::uint64_t rsp = *registers[Register::Rsp];
    switch (action.kind) {
      case Action::Kind::Pop: {
        const std::optional<std::uint64_t> value = stack.read(rsp);
        if (!value) return false;
        registers.set(Register::Rsp, rsp + x86_64.word_size);
        registers.set(action.name, value);
        break;
      }
      case Action::Kind::Free:
        registers.set(Register::Rsp, rsp + action.bytes);
        break;
      case Action::Kind::FindBase:
        if (!registers[action.name]) return false;
        base = *registers[action.name] - action.bytes;
        break;
      case Action::Kind::FreeToBase:
        registers.set(Register::Rsp, base);
        break;
      case Action::Kind::Restore:
        // A slot below the copy has been freed, so the register has been restored already.
        if (const std::optional<std::uint64_t> value = stack.read(base + action.bytes))
          registers.set(action.name, value);
        break;
    }
  }
  return true;
}

}  // namespace prof
