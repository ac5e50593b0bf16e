#include "symbolize/unwind/stack_walker.h"

#include <algorithm>

#include "core/record/generated_code.h"
#include "symbolize/unwind/walk.h"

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
  static constexpr std::size_t lead = 32 * cache_line;  // some ten to twenty ordinary frames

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

}  // namespace

StackEnd StackWalker::unwind(const AddressSpace& space, const ThreadSnapshot& thread,
                             std::vector<UnwoundFrame>& frames) {
  if (GeneratedCode* code = space.generated_code()) code->set_sample_time(sample_time_);
  Walk walk(space, thread, steppers_, ++walk_count_, sample_time_);
  const FrameRegisters& registers = walk.registers();
  StackPrefetcher prefetcher(thread);
  Walk::Region region;
  FrameRegisters last;  // of the latest frame
  const auto cut_by = [&](CutReason reason) {
    last_cut_ = {reason, last.lookup_address(), last.sp, last.fp};
    return StackEnd::Truncated;
  };

  while (walk.depth() < max_stack_depth) {
    if (!region.range.contains(registers.lookup_address())) {
      const std::optional<Walk::Region> found = walk.region_at(registers.lookup_address());
      // A thread was really at an address where it was stopped, mapped or not. A return address may be a wrong step's.
      if (!found && registers.is_return_address)
        return cut_by(frames.back().function_start ? CutReason::UnknownCaller : CutReason::NoUnwindData);
      region = found ? *found : Walk::Region{.stepper = &steppers_.stepper_of(nullptr)};
    }
    UnwoundFrame& frame = frames.emplace_back(region.source, registers.ip - region.load_bias, std::nullopt,
                                              registers.is_return_address, registers.sp);
    last = registers;
    prefetcher.fetch_ahead_of(registers.sp);

    const Step step = region.stepper->step(walk, frame);
    if (step == Step::ToCaller && registers.sp > frame.stack_pointer) continue;
    if (step == Step::Root) return StackEnd::Root;
    if (step != Step::ToUnorderedCaller) return cut_by(why_step_failed(walk, last, frame));
  }
  return cut_by(CutReason::TooDeep);
}

void StackWalker::close(GeneratedCode& code) {
  if (FrameStepper* stepper = steppers_.opened_stepper_of(code)) stepper->close();
}

}  // namespace prof
