#include "symbolize/unwind/stack_walker.h"

#include <algorithm>

#include "core/record/generated_code.h"
#include "symbolize/unwind/walk_reuser.h"

namespace prof {
namespace {

// Another core made the copy of the stack, so none of it is in this core's cache. Each step depends on the one before,
// and would wait for its own cache line if the lines were not requested ahead.
class StackPrefetcher {
 public:
  explicit StackPrefetcher(const ThreadSnapshot& thread)
      : bytes_(thread.stack.view()), start_(thread.stack_pointer()) {}

  void fetch_ahead_of(std::uint64_t stack_pointer) {
    const std::uint64_t offset = stack_pointer - start_;
    const std::uint64_t end = std::min<std::uint64_t>(offset + lead, bytes_.size());
    fetched_ = std::max(fetched_, std::min(offset, end));  // what a large frame has skipped is never read
    for (; fetched_ < end; fetched_ += cache_line) __builtin_prefetch(bytes_.data() + fetched_);
  }

 private:
  static constexpr std::size_t cache_line = 64;
  static constexpr std::size_t lead = 16 * cache_line;  // some five to ten ordinary frames

  std::string_view bytes_;
  std::uint64_t start_;
  std::size_t fetched_ = 0;
};

// For a step that failed in that frame.
CutReason why_step_failed(const Walk& walk, const FrameRegisters& registers, const UnwoundFrame& frame) {
  constexpr std::uint64_t largest_frame = 16 << 20;
  const ThreadSnapshot& thread = walk.thread();
  const std::uint64_t copy_end = thread.stack_pointer() + thread.stack.size();
  const bool has_tables = frame.function_start.has_value();

  const bool is_in_copy = registers.sp >= thread.stack_pointer() && registers.sp <= copy_end;
  if (!is_in_copy && !registers.is_return_address) return CutReason::SignalStack;
  const std::uint64_t miss = walk.stack().last_miss();
  if (miss + walk.arch().word_size > copy_end && miss - registers.sp < largest_frame) {
    if (thread.copy_end == CopyEnd::Limit) return CutReason::TooDeep;
    // Without tables, the address was a guess, and is more likely past the stack's base.
    if (thread.copy_end == CopyEnd::AbsentPage && has_tables) return CutReason::UntouchedPage;
  }
  if (thread.stack.empty()) return CutReason::NoStack;
  if (!has_tables) return CutReason::NoUnwindData;
  return thread.knows_all_registers ? CutReason::UnknownCaller : CutReason::NoRegisters;
}

// The two ways to take a step. With this one, modules are opened and rules worked out as they are needed.
struct Learning {
  FrameStepper& fallback;

  std::optional<Walk::Region> region_at(const Walk& walk) const {
    const std::optional<Walk::Region> found = walk.region_at(walk.registers().lookup_address());
    // A thread was really at an address where it was stopped, mapped or not. A return address may be a wrong step's.
    return found || walk.registers().is_return_address ? found : Walk::Region{.stepper = &fallback};
  }
  static Step step(FrameStepper& stepper, Walk& walk, UnwoundFrame& frame) { return stepper.step(walk, frame); }
};

// With this one nothing changes, and the walk fails at anything new.
struct Recalling {
  bool met_unknown = false;

  std::optional<Walk::Region> region_at(const Walk& walk) {
    const std::optional<Walk::Region> found = walk.opened_region_at(walk.registers().lookup_address());
    met_unknown = !found;
    return found;
  }
  Step step(const FrameStepper& stepper, Walk& walk, UnwoundFrame& frame) {
    const std::optional<Step> step = stepper.step_if_known(walk, frame);
    met_unknown = !step;
    return step.value_or(Step::Failed);
  }
};

template <class Way>
std::optional<Cut> walk_outward(Walk& walk, Way& way, WalkReuser& reuser, std::vector<UnwoundFrame>& frames) {
  const FrameRegisters& registers = walk.registers();
  StackPrefetcher prefetcher(walk.thread());
  Walk::Region region;
  FrameRegisters last;  // of the latest frame
  bool had_tables = false;
  const auto cut_by = [&](CutReason reason) { return Cut{reason, last.lookup_address(), last.sp, last.fp}; };

  while (walk.depth() < max_stack_depth) {
    reuser.skip_unchanged(frames);
    if (!region.range.contains(registers.lookup_address())) {
      const std::optional<Walk::Region> found = way.region_at(walk);
      if (!found) return cut_by(had_tables ? CutReason::UnknownCaller : CutReason::NoUnwindData);
      region = *found;
    }
    UnwoundFrame& frame = frames.emplace_back(region.source, registers.ip - region.load_bias, std::nullopt,
                                              registers.is_return_address, registers.sp);
    last = registers;
    prefetcher.fetch_ahead_of(registers.sp);

    const Step step = way.step(*region.stepper, walk, frame);
    reuser.add(frame, last);
    had_tables = frame.function_start.has_value();
    if (step == Step::ToCaller && registers.sp > frame.stack_pointer) continue;
    if (step == Step::Root) return std::nullopt;
    if (step != Step::ToUnorderedCaller) return cut_by(why_step_failed(walk, last, frame));
  }
  return cut_by(CutReason::TooDeep);
}

}  // namespace

StackEnd StackWalker::unwind(const AddressSpace& space, const ThreadSnapshot& thread,
                             std::vector<UnwoundFrame>& frames) {
  return unwind(space, thread, nullptr, frames);
}

StackEnd StackWalker::unwind_next(const AddressSpace& space, const ThreadSnapshot& thread, LastWalk& last,
                                  std::vector<UnwoundFrame>& frames) {
  return unwind(space, thread, &last, frames);
}

StackEnd StackWalker::unwind(const AddressSpace& space, const ThreadSnapshot& thread, LastWalk* last,
                             std::vector<UnwoundFrame>& frames) {
  if (GeneratedCode* code = space.generated_code()) code->set_sample_time(sample_time_);
  Walk walk(space, thread, steppers_, ++walk_count_, sample_time_);
  WalkReuser reuser(last, walk);
  Learning way{steppers_.stepper_of(nullptr)};
  const std::optional<Cut> cut = walk_outward(walk, way, reuser, frames);
  reuser.keep();
  if (cut) last_cut_ = *cut;
  return cut ? StackEnd::Truncated : StackEnd::Root;
}

bool StackWalker::unwind_known(const AddressSpace& space, const ThreadSnapshot& thread, LastWalk& last,
                               UnwoundStack& stack) const {
  Walk walk(space, thread, steppers_, 0, {});
  WalkReuser reuser(&last, walk);
  Recalling way;
  stack.frames.clear();
  stack.cut = walk_outward(walk, way, reuser, stack.frames);
  if (!way.met_unknown) reuser.keep();
  return !way.met_unknown;
}

void StackWalker::close(GeneratedCode& code) {
  if (FrameStepper* stepper = steppers_.opened_stepper_of(code)) stepper->close();
}

}  // namespace prof
