#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/base/address_range.h"
#include "symbolize/unwind/frame_registers.h"
#include "symbolize/unwind/frame_stepper.h"

namespace prof {

class StepperTable;

// One stack while it is being unwound: the frame that has been reached, and all else that a stepper may consult.
// What it is given must outlive it.
class Walk {
 public:
  // What all frames in one mapping have in common. A caller is mostly in the same mapping as its callee.
  struct Region {
    AddressRange range;  // empty for an address that is in no mapping
    ModuleSource* source = nullptr;
    FrameStepper* stepper = nullptr;
    std::uint64_t load_bias = 0;
  };

  // It starts in the innermost frame.
  Walk(const AddressSpace& space, const ThreadSnapshot& thread, StepperTable& steppers, std::uint64_t serial,
       TimePoint sample_time)
      : space_(space),
        thread_(thread),
        steppers_(steppers),
        serial_(serial),
        sample_time_(sample_time),
        stack_(thread.stack_reader()),
        registers_{thread.instruction_pointer(), thread.stack_pointer()},
        all_registers_(thread) {
    if (thread.knows_all_registers) registers_.fp = thread.registers[thread.arch.frame_pointer];
  }

  const AddressSpace& space() const { return space_; }
  const ThreadSnapshot& thread() const { return thread_; }
  const Arch& arch() const { return thread_.arch; }
  const StackReader& stack() const { return stack_; }
  // Differs between one walker's walks, for a stepper that keeps state from frame to frame.
  std::uint64_t serial() const { return serial_; }
  TimePoint sample_time() const { return sample_time_; }

  // 0 in the innermost frame.
  std::size_t depth() const { return depth_; }
  const FrameRegisters& registers() const { return registers_; }

  // Steps out of the frame. The function may have changed any other register, so none of those is known from here on.
  void move_to(const FrameRegisters& caller) {
    registers_ = caller;
    all_registers_.forget_all();
    ++depth_;
  }

  // The same, where the caller follows from the three registers and two words alone: the return address just below its
  // stack pointer, and the frame pointer that is saved in that slot, unless that is 0. Such a step can be reused.
  void move_plainly_to(const FrameRegisters& caller, std::uint64_t frame_pointer_slot) {
    move_to(caller);
    frame_pointer_slot_ = frame_pointer_slot;
  }
  // Nothing unless there has been such a step since the last call.
  std::optional<std::uint64_t> take_frame_pointer_slot() { return std::exchange(frame_pointer_slot_, {}); }
  // Passes so many frames at once.
  void skip_to(const FrameRegisters& caller, std::size_t frames) {
    move_to(caller);
    depth_ += frames - 1;
  }

  // Steps out of the frame by a function that turns all of its registers into the caller's, and says if it could.
  template <class Restore>
  bool move_by(const Restore& restore, bool is_return_address) {
    const Arch& names = arch();
    all_registers_.set(names.stack_pointer, registers_.sp);
    all_registers_.set(names.frame_pointer, registers_.fp);
    if (!restore(all_registers_)) return false;
    registers_ = {all_registers_[names.instruction_pointer].value_or(0),
                  all_registers_[names.stack_pointer].value_or(0), all_registers_[names.frame_pointer],
                  is_return_address};
    ++depth_;
    return true;
  }

  // Nothing where the process has no code.
  std::optional<Region> region_at(std::uint64_t address) const;
  // Nothing also where that would open a module.
  std::optional<Region> opened_region_at(std::uint64_t address) const;
  // Asks the stepper of whichever module the process has at that address.
  ReturnEvidence judge_return_address(std::uint64_t address) const;
  // What the process's runtime calls this frame, which is in a .NET assembly's image. Null if it has no name for it.
  const NamedFrame* name_precompiled() const;
  void add_caveat(std::string text) const;

 private:
  const AddressSpace& space_;
  const ThreadSnapshot& thread_;
  StepperTable& steppers_;
  std::uint64_t serial_;
  TimePoint sample_time_;
  StackReader stack_;
  std::size_t depth_ = 0;
  FrameRegisters registers_;
  std::optional<std::uint64_t> frame_pointer_slot_;
  KnownRegisters all_registers_;  // its copies of the three above are brought up to date only in move_by
};

}  // namespace prof
