#include "symbolize/unwind/cfi/cfi_unwinder.h"

#include "symbolize/code/encoding.h"
#include "symbolize/code/frame_size.h"
#include "symbolize/unwind/cfi/libunwind_cursor.h"

namespace prof {

StackEnd CfiUnwinder::unwind(const AddressSpace& space, const ThreadSnapshot& thread,
                             std::vector<UnwoundFrame>& frames) {
  FrameRegisters registers{thread.registers[Register::Rip], thread.registers[Register::Rsp]};
  if (thread.knows_all_registers) registers.rbp = thread.registers[Register::Rbp];
  std::optional<LibunwindCursor> libunwind;
  const Mapping* mapping = nullptr;
  CfiModule* module = nullptr;
  std::uint64_t bias = 0;
  std::size_t fetched = 0;

  for (std::size_t depth = 0; depth < max_stack_depth; ++depth) {
    const std::uint64_t inside = registers.rip - (registers.is_return_address ? 1 : 0);
    if (!mapping || !mapping->contains(inside)) {
      mapping = space.find(inside);
      if (!mapping && depth > 0) break;
      module = mapping && mapping->source ? &modules_.load(*mapping->source) : nullptr;
      bias = module ? module->bias(*mapping) : 0;
    }
    const CfiModule::Site site = module ? module->site_at(inside - bias) : CfiModule::Site{};
    // A handler returns to the first byte of the signal trampoline, which made no call.
    const UnwoundFrame& frame =
        frames.emplace_back(module ? mapping->source.get() : nullptr, registers.rip - bias, site.function_start,
                            registers.is_return_address && !site.rule.is_signal_frame, registers.rsp);

    // Another core made the copy, and each step would wait for its own cache line.
    for (const std::uint64_t ahead = registers.rsp - thread.registers[Register::Rsp] + 2048;
         fetched < std::min<std::uint64_t>(ahead, thread.stack.size()); fetched += 64) {
      __builtin_prefetch(thread.stack.data() + fetched);
    }

    std::optional<FrameRegisters> caller;
    switch (site.rule.kind) {
      case UnwindRule::Kind::Root:
        return StackEnd::Root;
      case UnwindRule::Kind::Step:
        if (site.rule.needs_rbp() && !registers.rbp) registers.rbp = recover_rbp(space, thread, frame);
        caller = apply(site.rule, registers, thread);
        break;
      case UnwindRule::Kind::NoTable:
        caller = step_without_table(space, thread, registers);
        break;
      case UnwindRule::Kind::Inexpressible:
        if (!libunwind) libunwind.emplace(modules_, space, thread);
        if (const auto same = libunwind->frame_at(depth);
            same && same->rip == registers.rip && same->rsp == registers.rsp) {
          caller = libunwind->frame_at(depth + 1);
        }
        break;
    }
    if (!caller) break;
    // A signal can be handled on another stack, and vfork keeps its return address in a register.
    const bool goes_outward =
        site.rule.is_signal_frame || caller->rsp > registers.rsp || (depth == 0 && caller->rsp == registers.rsp);
    if (!goes_outward) break;
    registers = *caller;
  }
  return StackEnd::Truncated;
}

std::optional<FrameRegisters> CfiUnwinder::step_without_table(const AddressSpace& space, const ThreadSnapshot& thread,
                                                              const FrameRegisters& frame) {
  const auto checked = [&](const UnwindRule& rule, Evidence needed) {
    const std::optional<FrameRegisters> caller = apply(rule, frame, thread);
    return caller && judge_return_address(space, caller->rip) >= needed ? caller : std::nullopt;
  };
  if (!frame.is_return_address) {
    // It may have no frame, or none yet: a call leaves rsp eight bytes short of aligned.
    const bool has_only_pushed_rbp = frame.rsp % 16 == 0 && thread.read(frame.rsp) == frame.rbp;
    if (frame.rsp % 16 == 8 || has_only_pushed_rbp) {
      if (auto caller = checked(leaf_rule(has_only_pushed_rbp ? 8 : 0), Evidence::FollowsCall)) return caller;
    }
  }
  if (!frame.rbp || *frame.rbp < frame.rsp || *frame.rbp % 8 != 0) return std::nullopt;
  return checked(frame_pointer_rule, Evidence::IsCode);
}

std::optional<std::uint64_t> CfiUnwinder::recover_rbp(const AddressSpace& space, const ThreadSnapshot& thread,
                                                      const UnwoundFrame& frame) {
  constexpr std::uint64_t longest_function = 1 << 20;
  if (!frame.function_start || frame.address - *frame.function_start > longest_function) return std::nullopt;
  const auto [size, is_new] = frame_sizes_.try_emplace({frame.source, frame.address});
  if (is_new) {
    if (!disassembler_) disassembler_.emplace();
    const std::string code =
        modules_.load(*frame.source).read(*frame.function_start, frame.address - *frame.function_start);
    size->second = fixed_frame_size(*disassembler_, code);
  }
  if (!size->second) return std::nullopt;
  // Arguments that were pushed for this call make the frame larger than its prolog did, which shows here.
  const std::uint64_t rbp = frame.stack_pointer + *size->second;
  const bool fits =
      rbp % 16 == 0 && judge_return_address(space, thread.read(rbp + 8).value_or(0)) == Evidence::FollowsCall;
  return fits ? std::optional(rbp) : std::nullopt;
}

CfiUnwinder::Evidence CfiUnwinder::judge_return_address(const AddressSpace& space, std::uint64_t address) {
  const Mapping* mapping = space.find(address - 1);
  if (!mapping) return Evidence::None;
  CfiModule* module = mapping->source ? &modules_.load(*mapping->source) : nullptr;
  if (!module || !module->is_readable()) return Evidence::IsCode;
  const std::uint64_t own = address - module->bias(*mapping);
  const bool follows_call =
      ends_with_call(module->read(own - longest_call, longest_call)) || module->site_at(own - 1).rule.is_signal_frame;
  return follows_call ? Evidence::FollowsCall : Evidence::None;
}

}  // namespace prof
