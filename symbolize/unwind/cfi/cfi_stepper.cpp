#include "symbolize/unwind/cfi/cfi_stepper.h"

#include <map>

#include "symbolize/code/disassembler.h"
#include "symbolize/code/encoding.h"
#include "symbolize/code/frame_size.h"
#include "symbolize/unwind/cfi/cfi_module.h"
#include "symbolize/unwind/cfi/frame_base_search.h"
#include "symbolize/unwind/cfi/libunwind_cursor.h"
#include "symbolize/unwind/frame_pointer_stepper.h"
#include "symbolize/unwind/inferred/caller_inference.h"
#include "symbolize/unwind/walk.h"

namespace prof {
namespace {

// What the steppers of all ELF modules have in common.
class CfiContext {
 public:
  explicit CfiContext(std::vector<std::string> symbol_paths) : modules_(std::move(symbol_paths)) {}

  CfiModules& modules() { return modules_; }

  const Disassembler& disassembler(const Arch& arch) {
    return disassemblers_.try_emplace(arch.word_size, arch).first->second;
  }

  // libunwind needs registers that the rules do not follow, so it starts again from the innermost frame. One cursor
  // serves a whole walk, as otherwise a stack of many such frames would take quadratic time.
  LibunwindCursor& libunwind_for(const Walk& walk) {
    if (!libunwind_ || libunwind_walk_ != walk.serial()) libunwind_.emplace(modules_, walk.space(), walk.thread());
    libunwind_walk_ = walk.serial();
    return *libunwind_;
  }

 private:
  CfiModules modules_;
  std::map<std::size_t, Disassembler> disassemblers_;  // by word size
  std::optional<LibunwindCursor> libunwind_;           // of no use once its walk has ended
  std::uint64_t libunwind_walk_ = 0;
};

// The rare cases are kept out of line, so that the common one saves few registers.
class CfiStepper final : public FrameStepper {
 public:
  CfiStepper(std::shared_ptr<CfiContext> context, ModuleSource& source)
      : context_(std::move(context)), source_(source), module_(context_->modules().load(source)) {}
  CfiStepper(const CfiStepper&) = delete;
  ~CfiStepper() override { context_->modules().unload(source_); }

  const CfiModule& module() const { return module_; }

  Step step(Walk& walk, UnwoundFrame& frame) override {
    const CfiModule::Site& site = module_.site_at(frame.lookup_address());
    const std::optional<Step> step = step_commonly(walk, frame, site);
    return step ? *step : step_rarely(walk, frame, site.rule);
  }

  std::optional<Step> step_if_known(Walk& walk, UnwoundFrame& frame) const override {
    const CfiModule::Site* site = module_.known_site_at(frame.lookup_address());
    return site ? step_commonly(walk, frame, *site) : std::nullopt;
  }

  bool can_be_reopened() const override { return true; }

  std::uint64_t load_bias(const Mapping& mapping) const override { return module_.bias(mapping); }

  ReturnEvidence judge_return_address(std::uint64_t address) override {
    if (!module_.is_readable()) return ReturnEvidence::IsCode;
    // The kernel gives a signal handler the trampoline as its return address, as if that had called it.
    // Libraries of fibers do likewise.
    const bool follows_call = ends_with_call(module_.read_before(address, longest_call)) ||
                              module_.site_at(address - 1).rule.is_signal_frame || module_.is_first_return(address);
    return follows_call ? ReturnEvidence::FollowsCall : ReturnEvidence::None;
  }

 private:
  [[gnu::always_inline]] static std::optional<Step> step_commonly(Walk& walk, UnwoundFrame& frame,
                                                                  const CfiModule::Site& site) {
    frame.function_start = site.function_start;
    const UnwindRule& rule = site.rule;
    const FrameRegisters& own = walk.registers();
    if (site.precedes_entry && frame.is_return_address) {
      frame.function_start = frame.address;
      frame.is_return_address = false;
      return Step::Root;
    }
    if (rule.kind == UnwindRule::Kind::Root) return Step::Root;
    if (rule.kind != UnwindRule::Kind::Step || rule.is_signal_frame || (rule.needs_rbp() && !own.fp))
      return std::nullopt;
    const std::optional<FrameRegisters> caller = apply(rule, own, walk.stack());
    if (caller && caller->ip == 0 && is_stack_base(rule, *caller, walk.arch())) return Step::Root;
    if (!caller || !rule.is_plain(walk.arch()) || caller->sp <= own.sp) return move_to(walk, caller);
    const std::uint64_t slot = caller->sp + rule.rbp.offset;
    walk.move_plainly_to(*caller, rule.rbp_state == UnwindRule::Saved::InSlot && slot >= own.sp ? slot : 0);
    return Step::ToCaller;
  }

  // A return address of zero ends a stack, by a convention that libraries of coroutines use. But hand-written code
  // that pushes registers without telling its CFI seems to have no frame, and one of those registers may be zero.
  static bool is_stack_base(const UnwindRule& rule, const FrameRegisters& caller, const Arch& arch) {
    constexpr std::uint64_t alignment = 16;  // of a new stack, in 32-bit code too
    return (rule.needs_rbp() || rule.cfa.offset > arch.word_size) && caller.sp % alignment == 0;
  }

  Step step_without_table(Walk& walk, UnwoundFrame& frame) {
    if (module_.is_readable() && inference_.step(walk, frame)) return Step::ToCaller;
    const Step step = frame_pointers_.step(walk, frame);
    frame.has_inferred_caller = step != Step::Failed;
    return step;
  }

  static Step move_to(Walk& walk, const std::optional<FrameRegisters>& caller) {
    if (!caller) return Step::Failed;
    // vfork pops its return address into a register, so while it runs it has the same rsp as its caller.
    const bool has_no_frame = caller->sp == walk.registers().sp && walk.depth() == 0;
    walk.move_to(*caller);
    return has_no_frame ? Step::ToUnorderedCaller : Step::ToCaller;
  }

  // The rule is a copy, because judging a return address can move the cached one.
  [[gnu::noinline]] Step step_rarely(Walk& walk, UnwoundFrame& frame, UnwindRule rule) {
    switch (rule.kind) {
      case UnwindRule::Kind::NoTable:
        return step_without_table(walk, frame);
      case UnwindRule::Kind::Inexpressible:
        // libunwind reads one architecture only.
        if (module_.arch().is_32_bit()) return step_without_table(walk, frame);
        if (const auto caller = caller_by_libunwind(walk)) return move_to(walk, caller);
        return walk.thread().knows_all_registers ? Step::Failed : move_to(walk, caller_without_registers(walk, frame));
      default:
        break;
    }
    const bool lacks_rbp = rule.needs_rbp() && !walk.registers().fp;
    const std::optional<FrameRegisters> caller =
        lacks_rbp ? caller_without_rbp(walk, frame, rule) : apply(rule, walk.registers(), walk.stack());
    if (!rule.is_signal_frame) return move_to(walk, caller);

    // A handler returns to the first byte of the signal trampoline, which made no call.
    frame.is_return_address = false;
    // A signal can be handled on another stack, so all that can be checked is that it interrupted mapped code.
    if (!caller || !walk.space().find(caller->ip)) return Step::Failed;
    walk.move_to(*caller);
    return Step::ToUnorderedCaller;
  }

  // libunwind's answer counts only if it has come to the same frame as the walk.
  std::optional<FrameRegisters> caller_by_libunwind(const Walk& walk) {
    LibunwindCursor& libunwind = context_->libunwind_for(walk);
    const std::optional<FrameRegisters> same = libunwind.frame_at(walk.depth());
    if (!same || same->ip != walk.registers().ip || same->sp != walk.registers().sp) return std::nullopt;
    return libunwind.frame_at(walk.depth() + 1);
  }

  std::optional<FrameRegisters> caller_without_rbp(const Walk& walk, const UnwoundFrame& frame,
                                                   const UnwindRule& rule) {
    const auto caller_by = [&](std::uint64_t rbp) {
      FrameRegisters registers = walk.registers();
      registers.fp = rbp;
      return apply(rule, registers, walk.stack());
    };
    if (rule.cfa_is_stored) return caller_of_realigned_frame(walk, caller_by);
    const std::optional<FrameSize> size = frame_size_at(frame, Instruction::Register::Rbp);
    return size ? caller_of_bounded_frame(walk, *size, caller_by) : std::nullopt;
  }

  // For a frame that is kept in some other register. Each that survives a call is given the value to be tried.
  std::optional<FrameRegisters> caller_without_registers(const Walk& walk, const UnwoundFrame& frame) {
    const FrameRegisters& own = walk.registers();
    const std::uint64_t offset = own.sp - walk.thread().stack_pointer();
    const std::optional<FrameSize> size = frame_size_at(frame, Instruction::Register::Other);
    if (!size || offset >= walk.thread().stack.size()) return std::nullopt;
    ThreadSnapshot trial{.stack = walk.thread().stack.copy(offset)};
    trial.registers[Register::Rip] = own.lookup_address();
    trial.registers[Register::Rsp] = own.sp;
    trial.registers[Register::Rbp] = own.fp.value_or(0);
    return caller_of_bounded_frame(walk, *size, [&](std::uint64_t base) {
      for (const Register name : {Register::Rbx, Register::R12, Register::R13, Register::R14, Register::R15})
        trial.registers[name] = base;
      std::optional<FrameRegisters> caller = LibunwindCursor(context_->modules(), walk.space(), trial).frame_at(1);
      if (caller && caller->fp == 0) caller->fp.reset();
      return caller;
    });
  }

  std::optional<FrameSize> frame_size_at(const UnwoundFrame& frame, Instruction::Register base) {
    constexpr std::uint64_t longest_function = 1 << 20;  // bounds what a damaged table can have disassembled
    if (!frame.function_start || frame.address - *frame.function_start > longest_function) return std::nullopt;
    const auto [size, is_new] = frame_sizes_.try_emplace(frame.address);
    if (is_new) {
      const std::string code = module_.read(*frame.function_start, frame.address - *frame.function_start);
      size->second = frame_size(context_->disassembler(module_.arch()), code, base);
    }
    return size->second;
  }

  std::shared_ptr<CfiContext> context_;
  const ModuleSource& source_;
  CfiModule& module_;  // the context's
  CallerInference inference_{[this](std::uint64_t address, std::size_t size) { return module_.read(address, size); },
                             [this] { return module_.symbol_addresses(); }, module_.arch()};
  FramePointerStepper frame_pointers_;
  std::map<std::uint64_t, std::optional<FrameSize>> frame_sizes_;  // by address
};

}  // namespace

ModuleOpener cfi_opener(std::vector<std::string> symbol_paths) {
  return [context = std::make_shared<CfiContext>(std::move(symbol_paths))](
             ModuleSource& source) -> std::optional<OpenedModule> {
    auto stepper = std::make_unique<CfiStepper>(context, source);
    const CfiModule& module = stepper->module();
    if (!module.is_elf()) return std::nullopt;
    return OpenedModule{module.description(), std::move(stepper)};
  };
}

}  // namespace prof
