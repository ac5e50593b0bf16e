#include "symbolize/unwind/frame_pointer_stepper.h"

#include "symbolize/unwind/walk.h"

namespace prof {
namespace {

// The caller of a function that has not set up a frame, or never does. The stack was aligned before the call, so its
// alignment now tells whether the return address is on top, or under the frame pointer that a prolog pushes first.
std::optional<FrameRegisters> caller_of_frameless(const Walk& walk) {
  const FrameRegisters& frame = walk.registers();
  const std::uint64_t word = walk.arch().word_size;
  const auto is_aligned = [&](std::uint64_t address) { return address % walk.arch().stack_alignment == 0; };

  const bool has_pushed_fp = is_aligned(frame.sp + 2 * word) && walk.stack().read(frame.sp) == frame.fp;
  const std::uint64_t caller_sp = frame.sp + (has_pushed_fp ? 2 : 1) * word;
  if (!is_aligned(caller_sp)) return std::nullopt;
  // Any local variable could be on top too, so only the strongest evidence will do.
  const std::optional<std::uint64_t> return_address = walk.stack().read(caller_sp - word);
  if (!return_address || walk.judge_return_address(*return_address) != ReturnEvidence::FollowsCall) return std::nullopt;
  return FrameRegisters{*return_address, caller_sp, frame.fp, true};
}

// The frame pointer points at the caller's saved frame pointer, and the return address is in the next word up.
std::optional<FrameRegisters> caller_by_frame_pointer(const Walk& walk) {
  const FrameRegisters& frame = walk.registers();
  const std::uint64_t word = walk.arch().word_size;
  if (!frame.fp || *frame.fp < frame.sp || *frame.fp % word != 0) return std::nullopt;
  const std::optional<std::uint64_t> return_address = walk.stack().read(*frame.fp + word);
  if (!return_address || walk.judge_return_address(*return_address) == ReturnEvidence::None) return std::nullopt;
  return FrameRegisters{*return_address, *frame.fp + 2 * word, walk.stack().read(*frame.fp), true};
}

}  // namespace

Step FramePointerStepper::step(Walk& walk, UnwoundFrame& /*frame*/) {
  // A function that has made a call is past its prolog.
  std::optional<FrameRegisters> caller = walk.registers().is_return_address ? std::nullopt : caller_of_frameless(walk);
  if (!caller) caller = caller_by_frame_pointer(walk);
  if (!caller) return Step::Failed;
  walk.move_to(*caller);
  return Step::ToCaller;
}

}  // namespace prof
