#include "symbolize/unwind/generated/infer_caller.h"

#include "core/record/generated_code.h"

namespace prof {
namespace {

constexpr std::uint64_t largest_frame = 4096;
constexpr std::size_t most_trial_steps = 256;

// A guess leaves the other registers as they are. If the code changed one that a caller needs, the trial fails.
void move_to_guess(Walk& walk, const FrameRegisters& caller) {
  const auto restore = [&](KnownRegisters& registers) {
    registers.set(walk.arch().instruction_pointer, caller.ip);
    registers.set(walk.arch().stack_pointer, caller.sp);
    registers.set(walk.arch().frame_pointer, caller.fp);
    return true;
  };
  walk.move_by(restore, true);
}

bool leads_on(Walk trial) {
  for (std::size_t steps = 0; steps < most_trial_steps; ++steps) {
    const FrameRegisters own = trial.registers();
    const std::optional<Walk::Region> region = trial.region_at(own.lookup_address());
    if (!region) return false;
    if (region->source == trial.space().generated_code()) return true;
    UnwoundFrame frame{region->source, own.ip - region->load_bias, std::nullopt, own.is_return_address, own.sp};
    const Step step = region->stepper->step(trial, frame);
    if (step == Step::Root) return true;
    if (step == Step::Failed || trial.registers().sp <= own.sp) return false;
  }
  return true;
}

bool try_return_address_at(Walk& walk, std::uint64_t slot, std::optional<std::uint64_t> caller_fp) {
  const std::uint64_t address = walk.stack().read(slot).value_or(0);
  const std::optional<Walk::Region> region = walk.region_at(address - 1);
  if (!region || region->stepper->judge_return_address(address - region->load_bias) != ReturnEvidence::FollowsCall ||
      region->stepper->follows_own_call(address - region->load_bias))
    return false;
  const FrameRegisters caller{address, slot + walk.arch().word_size, caller_fp, true};
  Walk trial = walk;
  move_to_guess(trial, caller);
  if (!leads_on(trial)) return false;
  move_to_guess(walk, caller);
  return true;
}

}  // namespace

bool infer_caller(Walk& walk) {
  const FrameRegisters own = walk.registers();
  const std::uint64_t word = walk.arch().word_size;
  // A stub that has made no call has nothing else on the stack.
  if (!own.is_return_address && try_return_address_at(walk, own.sp, own.fp)) return true;
  if (own.fp && *own.fp - own.sp < largest_frame &&
      try_return_address_at(walk, *own.fp + word, walk.stack().read(*own.fp)))
    return true;

  // A 64-bit function that has made a call has left its callee room for four arguments.
  const std::uint64_t first = own.sp + (own.is_return_address && !walk.arch().is_32_bit() ? 4 * word : 0);
  for (std::uint64_t slot = first; slot < own.sp + largest_frame && walk.stack().read(slot); slot += word) {
    if ((slot + word) % walk.arch().stack_alignment == 0 && try_return_address_at(walk, slot, own.fp)) return true;
  }
  return false;
}

}  // namespace prof
