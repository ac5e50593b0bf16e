#include "symbolize/unwind/walk_reuser.h"

#include "symbolize/unwind/stack_walker.h"
#include "tests/support/catch.h"
#include "tests/support/named_source.h"

namespace prof::test {
namespace {

using Words = std::vector<std::uint64_t>;

constexpr std::uint64_t root = 0x1fff;

// Every frame is a saved frame pointer and a return address.
class CountingStepper final : public FrameStepper {
 public:
  explicit CountingStepper(int& steps) : steps_(steps) {}

  Step step(Walk& walk, UnwoundFrame& /*frame*/) override {
    ++steps_;
    const std::uint64_t sp = walk.registers().sp;
    if (walk.registers().ip == root) return Step::Root;
    const std::optional<std::uint64_t> caller = walk.stack().read(sp + 8);
    if (!caller) return Step::Failed;
    walk.move_plainly_to({*caller, sp + 16, walk.stack().read(sp), true}, sp);
    return Step::ToCaller;
  }

 private:
  int& steps_;
};

struct OneThread {
  int steps = 0;  // of the latest walk
  AddressSpace space;
  LastWalk last;
  StackWalker walker{{.fallback = std::make_unique<CountingStepper>(steps)}};

  OneThread() { space.map({0x1000, 0x2000}); }

  Words unwind(std::uint64_t ip, const Words& stack) {
    ThreadSnapshot thread{.stack = {reinterpret_cast<const char*>(stack.data()), 8 * stack.size()}};
    thread.registers[Register::Rip] = ip;
    thread.registers[Register::Rsp] = 0x8000;
    std::vector<UnwoundFrame> frames;
    steps = 0;
    walker.unwind_next(space, thread, last, frames);
    Words addresses(frames.size());
    std::ranges::transform(frames, addresses.begin(), &UnwoundFrame::address);
    return addresses;
  }
};

TEST_CASE("outer frames are reused only as far as the words that led to them are unchanged") {
  OneThread thread;
  Words stack{1, 0x1100, 2, 0x1200, 3, 0x1300, 4, 0x1400, 5, root};
  thread.unwind(0x1001, stack);
  CHECK(thread.unwind(0x1002, stack) == Words{0x1002, 0x1100, 0x1200, 0x1300, 0x1400, root});
  CHECK(thread.steps == 2);

  SECTION("another caller at the same depth") {
    stack[5] = 0x1333;
    CHECK(thread.unwind(0x1003, stack) == Words{0x1003, 0x1100, 0x1200, 0x1333, 0x1400, root});
    CHECK(thread.steps == 4);
  }
  SECTION("another saved frame pointer") {
    stack[4] = 33;
    thread.unwind(0x1003, stack);
    CHECK(thread.steps == 4);
  }
  SECTION("a shorter copy") {
    stack.resize(5);
    CHECK(thread.unwind(0x1003, stack) == Words{0x1003, 0x1100, 0x1200});
  }
  SECTION("other code at the same addresses") {
    thread.space.map({0x1000, 0x2000, 0x1000, std::make_shared<NamedSource>("other")});
    thread.unwind(0x1003, stack);
    CHECK(thread.steps == 6);
  }
}

}  // namespace
}  // namespace prof::test
