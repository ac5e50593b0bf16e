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

  void set_sample_time(TimePoint time) override { sample_time_ = time; }
  StackEnd unwind(const AddressSpace& space, const ThreadSnapshot& thread, std::vector<UnwoundFrame>& frames) override;
  StackEnd unwind_next(const AddressSpace& space, const ThreadSnapshot& thread, LastWalk& last,
                       std::vector<UnwoundFrame>& frames) override;
  bool unwind_known(const AddressSpace& space, const ThreadSnapshot& thread, LastWalk& last,
                    UnwoundStack& stack) const override;
  Cut last_cut() const override { return last_cut_; }
  Module describe(ModuleSource& source) override { return steppers_.describe(source); }
  std::optional<GeneratedNames> name_generated(ModuleSource& source, std::span<const std::uint64_t> addresses,
                                               TimePoint start, JitNaming naming) override {
    return steppers_.stepper_of(&source).name_generated(addresses, start, naming);
  }
  bool forget(ModuleSource& source) override { return steppers_.forget(source); }
  void close(GeneratedCode& code) override;
  std::vector<std::string> take_caveats() override { return steppers_.take_caveats(); }

 private:
  StackEnd unwind(const AddressSpace& space, const ThreadSnapshot& thread, LastWalk* last,
                  std::vector<UnwoundFrame>& frames);

  mutable StepperTable steppers_;  // a Walk can open modules, but that of unwind_known() never does
  std::uint64_t walk_count_ = 0;
  TimePoint sample_time_;
  Cut last_cut_;
};

}  // namespace prof
