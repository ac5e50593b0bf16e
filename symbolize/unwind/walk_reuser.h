#pragma once

#include <vector>

#include "core/record/unwinder.h"
#include "symbolize/unwind/walk.h"

namespace prof {

// Takes the outer frames of a walk from the thread's last one, and keeps this walk for the next.
// A plain step depends only on the mappings, the frame's three registers and two words of the stack. So from a frame
// that has the same registers as last time, each step whose words are unchanged must lead to the same caller. Checking
// those words needs no table, and no read has to wait for another.
class WalkReuser {
 public:
  // It does nothing if `last` is null.
  WalkReuser(LastWalk* last, Walk& walk);
  WalkReuser(const WalkReuser&) = delete;

  // Before each step: moves the walk past the frames that are as they were, and appends them.
  void skip_unchanged(std::vector<UnwoundFrame>& frames);
  // After each step, with the registers from before it.
  void add(const UnwoundFrame& frame, const FrameRegisters& registers);
  void keep();

 private:
  bool still_leads_to(const LastWalk::Step& step, const LastWalk::Step& caller) const;

  LastWalk* last_;
  Walk& walk_;
  std::size_t next_ = 0;  // the first of the last walk's steps that is not below this walk's frame
};

}  // namespace prof
