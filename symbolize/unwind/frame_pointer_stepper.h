#pragma once

#include "symbolize/unwind/frame_stepper.h"

namespace prof {

// For code with no unwind tables, on any Arch. It assumes that each function begins by pushing its caller's frame
// pointer and pointing its own at that slot. If one does not, the checks on the result nearly always truncate the
// stack there, and otherwise a caller is skipped.
class FramePointerStepper final : public FrameStepper {
 public:
  Step step(Walk& walk, UnwoundFrame& frame) override;
};

}  // namespace prof
