#include "symbolize/unwind/walk_reuser.h"

namespace prof {
namespace {

FrameRegisters registers_of(const LastWalk::Step& step) {
  return {step.instruction_pointer, step.frame.stack_pointer, step.frame_pointer, step.is_return_address};
}

}  // namespace

WalkReuser::WalkReuser(LastWalk* last, Walk& walk) : last_(last), walk_(walk) {
  if (!last_) return;
  if (std::exchange(last_->space_version, walk.space().version()) != walk.space().version()) last_->steps.clear();
  last_->next_steps.clear();
}

void WalkReuser::skip_unchanged(std::vector<UnwoundFrame>& frames) {
  if (!last_) return;
  const std::vector<LastWalk::Step>& steps = last_->steps;
  while (next_ < steps.size() && steps[next_].frame.stack_pointer < walk_.registers().sp) ++next_;
  if (next_ == steps.size() || registers_of(steps[next_]) != walk_.registers()) return;

  const std::size_t first = next_;
  const std::size_t end = std::min(steps.size(), first + max_stack_depth - walk_.depth());
  for (; next_ + 1 < end && still_leads_to(steps[next_], steps[next_ + 1]); ++next_) {
    frames.push_back(steps[next_].frame);
    last_->next_steps.push_back(steps[next_]);
  }
  if (next_ > first) walk_.skip_to(registers_of(steps[next_]), next_ - first);
}

bool WalkReuser::still_leads_to(const LastWalk::Step& step, const LastWalk::Step& caller) const {
  const StackReader& stack = walk_.stack();
  return step.frame_pointer_slot &&
         stack.read(caller.frame.stack_pointer - walk_.arch().word_size) == caller.instruction_pointer &&
         (*step.frame_pointer_slot == 0 || stack.read(*step.frame_pointer_slot) == caller.frame_pointer);
}

void WalkReuser::add(const UnwoundFrame& frame, const FrameRegisters& registers) {
  if (!last_) return;
  last_->next_steps.push_back(
      {frame, registers.ip, registers.fp, walk_.take_frame_pointer_slot(), registers.is_return_address});
}

void WalkReuser::keep() {
  if (last_) last_->steps.swap(last_->next_steps);
}

}  // namespace prof
