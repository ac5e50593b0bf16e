#pragma once

#include <cstdint>

#include "core/record/unwinder.h"
#include "symbolize/unwind/stepper_table.h"

namespace prof {

// Unwinds a stack by asking, at each frame, the stepper of the module that the frame is in. So one stack can mix
// techniques. The stack is truncated where a stepper fails, where a return address is in no mapping, and where a step
// does not lead up the stack, which keeps a wrong step from looping.
class StackWalker final : public Unwinder {
 public:
  explicit StackWalker(StepperChoices choices) : steppers_(std::move(choices)) {}

  StackEnd unwind(const AddressSpace& space, const ThreadSnapshot& thread, std::vector<UnwoundFrame>& frames) override;
  Module describe(ModuleSource& source) override { return steppers_.describe(source); }
  void close(GeneratedCode& code) override;
  std::vector<std::string> take_caveats() override { return steppers_.take_caveats(); }

 private:
  StepperTable steppers_;
  std::uint64_t walk_count_ = 0;
};

}  // namespace prof
