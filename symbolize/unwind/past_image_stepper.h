#pragma once

#include "symbolize/unwind/frame_stepper.h"
#include "symbolize/unwind/walk.h"

namespace prof {

// For Windows code that is neither in a module nor generated, whose callers cannot be found, with one exception.
// Windows 11 24H2 puts
// Control Flow Guard's dispatcher in the page after an image's end, and that code leaves the stack as it found it.
class PastImageStepper final : public FrameStepper {
 public:
  Step step(Walk& walk, UnwoundFrame& /*frame*/) override {
    constexpr std::uint64_t page_size = 4096;
    const FrameRegisters& own = walk.registers();
    const std::uint64_t page = own.ip - own.ip % page_size;
    if (walk.depth() > 0 || walk.space().find(own.ip) || !walk.space().find(page - 1)) return Step::Failed;

    const std::uint64_t return_address = walk.stack().read(own.sp).value_or(0);
    if (walk.judge_return_address(return_address) != ReturnEvidence::FollowsCall) return Step::Failed;
    const Arch& arch = walk.arch();
    const std::uint64_t caller_sp = own.sp + arch.word_size;
    const auto pop = [&](KnownRegisters& registers) {
      registers.set(arch.instruction_pointer, return_address);
      registers.set(arch.stack_pointer, caller_sp);
      return true;
    };
    return walk.move_by(pop, true) ? Step::ToCaller : Step::Failed;
  }
};

}  // namespace prof
