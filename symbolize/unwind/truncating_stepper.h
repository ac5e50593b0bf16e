#pragma once

#include "symbolize/unwind/frame_stepper.h"

namespace prof {

// For code whose callers there is no sound way to find. Its frame is the last of the stack.
class TruncatingStepper final : public FrameStepper {
 public:
  Step step(Walk& /*walk*/, UnwoundFrame& /*frame*/) override { return Step::Failed; }
};

}  // namespace prof
