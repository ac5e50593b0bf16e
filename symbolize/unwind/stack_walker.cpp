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
  explicit StackPrefetcher(const ThreadSnapshot& thread) : bytes_(thread.stack), start_(thread.stack_pointer()) {}

  void fetch_ahead_of(std::uint64_t stack_pointer) {
    const std::uint64_t end = std::min<std::uint64_t>(stack_pointer - start_ + lead, bytes_.size());
    for (; fetched_ < end; fetched_ += cache_line) __builtin_prefetch(bytes_.data() + fetched_);
  }

 private:
  static constexpr std::size_t cache_line = 64;
  static constexpr std::size_t lead = 32 * cache_line;  // some ten to twenty ordinary frames

  std::string_view bytes_;
  std::uint64_t start_;
  std::size_t fetched_ = 0;
};

}  // namespace

StackEnd StackWalker::unwind(const AddressSpace& space, const ThreadSnapshot& thread,
                             std::vector<UnwoundFrame>& frames) {
  if (GeneratedCode* code = space.generated_code()) code->set_sample_time(sample_time_);
  Walk walk(space, thread, steppers_, ++walk_count_, sample_time_);
  const FrameRegisters& registers = walk.registers();
  StackPrefetcher prefetcher(thread);
  Walk::Region region;

  while (walk.depth() < max_stack_depth) {
    if (!region.range.contains(registers.lookup_address())) {
      const std::optional<Walk::Region> found = walk.region_at(registers.lookup_address());
      // A thread was really at an address where it was stopped, mapped or not. A return address may be a wrong step's.
      if (!found && registers.is_return_address) break;
      region = found ? *found : Walk::Region{.stepper = &steppers_.stepper_of(nullptr)};
    }
    UnwoundFrame& frame = frames.emplace_back(region.source, registers.ip - region.load_bias, std::nullopt,
                                              registers.is_return_address, registers.sp);
    prefetcher.fetch_ahead_of(registers.sp);

    const Step step = region.stepper->step(walk, frame);
    if (step == Step::ToCaller && registers.sp > frame.stack_pointer) continue;
    if (step == Step::Root) return StackEnd::Root;
    if (step != Step::ToUnorderedCaller) break;
  }
  return StackEnd::Truncated;
}

void StackWalker::close(GeneratedCode& code) {
  if (FrameStepper* stepper = steppers_.opened_stepper_of(code)) stepper->close();
}

}  // namespace prof
