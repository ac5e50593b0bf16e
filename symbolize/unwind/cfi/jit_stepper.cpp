#include "symbolize/unwind/cfi/jit_stepper.h"

#include <tuple>

#include "symbolize/runtime/jit/jit_catalog.h"
#include "symbolize/unwind/cfi/loose_eh_frame.h"
#include "symbolize/unwind/frame_pointer_stepper.h"
#include "symbolize/unwind/walk.h"

namespace prof {
namespace {

constexpr std::string_view python_prefix = "py::";

// It moves the stack pointer by one word, to align it for its call. Some builds do that by pushing rbp.
std::optional<FrameRegisters> caller_of_trampoline(const Walk& walk) {
  const FrameRegisters& own = walk.registers();
  const std::uint64_t alignment = walk.arch().stack_alignment;
  const std::uint64_t caller_sp = (own.sp + alignment) / alignment * alignment;
  const std::optional<std::uint64_t> return_address = walk.stack().read(caller_sp - walk.arch().word_size);
  if (!return_address) return std::nullopt;
  return FrameRegisters{*return_address, caller_sp, own.fp == own.sp ? walk.stack().read(own.sp) : own.fp, true};
}

class JitStepper final : public FrameStepper {
 public:
  JitStepper(JitFiles& files, const TimeSource& time) : catalog_(files, time) {}

  Step step(Walk& walk, UnwoundFrame& frame) override {
    const JitCatalog::Found found = catalog_.find(walk.registers().lookup_address(), walk.sample_time());
    std::optional<FrameRegisters> caller;
    if (found.function && found.function->name.starts_with(python_prefix)) {
      caller = caller_of_trampoline(walk);
    } else if (found.function && found.function->unwind_record != 0 && !walk.arch().is_32_bit()) {
      caller = caller_by_cfi(walk, found);
    }
    if (!caller) return frame_pointers_.step(walk, frame);
    walk.move_to(*caller);
    return Step::ToCaller;
  }

  std::optional<GeneratedNames> name_generated(std::span<const std::uint64_t> addresses, TimePoint start,
                                               JitNaming naming) override {
    return naming == JitNaming::Final ? catalog_.finish(addresses, start) : catalog_.names_so_far(addresses, start);
  }

 private:
  std::optional<FrameRegisters> caller_by_cfi(const Walk& walk, const JitCatalog::Found& found) {
    const JitFunction& function = *found.function;
    const std::uint64_t offset = walk.registers().lookup_address() - function.range.start;
    const auto [entry, is_new] = rules_.try_emplace({found.jitdump, function.unwind_record, offset});
    if (is_new) entry->second = rule_from_eh_frame(found.jitdump->eh_frame_of(function), function.range.size(), offset);
    if (entry->second.kind != UnwindRule::Kind::Step) return std::nullopt;
    const std::optional<FrameRegisters> caller = apply(entry->second, walk.registers(), walk.stack());
    return caller && walk.judge_return_address(caller->ip) != ReturnEvidence::None ? caller : std::nullopt;
  }

  JitCatalog catalog_;
  FramePointerStepper frame_pointers_;
  std::map<std::tuple<const Jitdump*, std::uint64_t, std::uint64_t>, UnwindRule> rules_;  // by record and offset
};

}  // namespace

ModuleOpener jit_opener(const TimeSource& time) {
  return [&time](ModuleSource& source) -> std::optional<OpenedModule> {
    auto* files = dynamic_cast<JitFiles*>(&source);
    if (!files) return std::nullopt;
    return OpenedModule{files->description().value(), std::make_unique<JitStepper>(*files, time)};
  };
}

}  // namespace prof
