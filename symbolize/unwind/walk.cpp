#include "symbolize/unwind/walk.h"

#include "symbolize/unwind/stepper_table.h"

namespace prof {

ReturnEvidence Walk::judge_return_address(std::uint64_t address) const {
  const Mapping* mapping = space_.find(address - 1);  // where the call would be
  if (!mapping) return ReturnEvidence::None;
  FrameStepper& stepper = steppers_.stepper_of(mapping->source.get());
  return stepper.judge_return_address(mapping->source ? address - stepper.load_bias(*mapping) : address);
}

}  // namespace prof
