#include <algorithm>

#include "platform/make_sampler.h"
#include "symbolize/unwind/cfi/libunwind_cursor.h"
#include "symbolize/unwind/make_unwinder.h"
#include "tests/support/catch.h"
#include "tests/support/locations.h"
#include "tests/support/scratch.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// Unwinds each sample of a real process both ways.
class Comparison {
 public:
  explicit Comparison(const std::vector<std::string>& command) {
    EventQueue events;
    const auto [tracker, sampler, read_live_stack] = platform::make_sampler({.rate_hz = 499}, events);
    const std::unique_ptr<LaunchedCommand> child =
        platform::make_launcher(events)->launch(command, [&tracker](Pid pid) { tracker->prepare_for_command(pid); });
    tracker->follow_command(*child);
    while (!child->has_exited()) sampler->advance(Clock::now() + 10ms);
    sampler->stop();
    REQUIRE(child->wait(1s) == 0);
    while (const std::optional<Event> event = events.pop(0ms)) {
      if (const auto* mapped = std::get_if<CodeMapped>(&event->what)) {
        space_.map(mapped->mapping);
        sources_.push_back(mapped->mapping.source);
      }
      const auto* sample = std::get_if<Sampled>(&event->what);
      const auto* stack = sample ? std::get_if<CapturedStack>(&sample->stack) : nullptr;
      if (stack && stack->user) compare(*stack->user);
    }
  }

  int frames = 0;
  int differences = 0;

 private:
  void compare(const ThreadSnapshot& thread) {
    std::vector<UnwoundFrame> ours;
    unwinder_->unwind(space_, thread, ours);
    LibunwindCursor theirs(modules_, space_, thread);
    // Past code with no CFI, both only guess.
    for (std::size_t depth = 0; depth < ours.size() && (depth == 0 || ours[depth - 1].function_start); ++depth) {
      if (depth > 0 && ours[depth - 1].has_inferred_caller) return;
      const std::optional<FrameRegisters> frame = theirs.frame_at(depth);
      const Mapping* mapping = frame ? space_.find(frame->ip) : nullptr;
      if (!mapping) {
        // In an epilog, libunwind fails on a register that has been popped from below the copy.
        differences += depth > 2 ? 1 : 0;
        return;
      }
      const std::uint64_t address = frame->ip - modules_.load(*mapping->source).bias(*mapping);
      ++frames;
      differences += address != ours[depth].address || frame->sp != ours[depth].stack_pointer ? 1 : 0;
    }
  }

  std::vector<std::shared_ptr<ModuleSource>> sources_;
  AddressSpace space_;
  CfiModules modules_;
  std::unique_ptr<Unwinder> unwinder_ = make_unwinder();
};

TEST_CASE("the cached rules agree with libunwind, frame for frame, on a compiler's samples") {
  need_tools({"clang++-19"});
  const Scratch folder;
  write_text(folder / "a.cpp",
             "#include <map>\n#include <string>\nint f(std::map<std::string, int> m) { return m[\"a\"]; }\n");
  const Comparison result({"clang++-19", "-O2", "-c", folder / "a.cpp", "-o", folder / "a.o"});
  CHECK(result.frames > 1000);
  CHECK(result.differences == 0);
}

TEST_CASE("the cached rules agree with libunwind on signal frames, stubs, the vDSO and realigned frames") {
  std::vector<std::string> command{workload("host"), "load", workload("libstacks.so")};
  for (const char* kind : {"through_signal", "in_vdso", "in_plt", "through_realigned", "through_rbx"})
    command.insert(command.end(), {"use", kind, "run", "0.15"});
  const Comparison result(command);
  CHECK(result.frames > 1000);
  CHECK(result.differences == 0);
}

}  // namespace
}  // namespace prof::test
