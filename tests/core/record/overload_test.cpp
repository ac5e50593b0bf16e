#include <array>

#include "core/record/event_queue.h"
#include "core/record/perf/stack_lender.h"
#include "core/record/recorder.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a stack holds its room in the ring until it is returned or recalled, and keeps its bytes either way") {
  const auto ring = std::make_shared<std::string>("firstsecond");
  StackLender lender(ring);
  StackBytes first = lender.lend(0, std::string_view(*ring).substr(0, 5));
  const StackBytes second = lender.lend(5, std::string_view(*ring).substr(5));
  CHECK(first.view().data() == ring->data());
  CHECK(lender.recall_before(0) == 0);
  first = {};
  CHECK(lender.recall_before(0) == 5);

  CHECK_FALSE(lender.recall_before(6));
  std::ranges::fill(*ring, 'x');
  CHECK_FALSE(second.is_in_place());
  CHECK(second.view() == "second");
}

// Its one frame is at the address that the stack's first byte gives.
class HeldUpUnwinder final : public Unwinder {
 public:
  explicit HeldUpUnwinder(std::function<void()> meanwhile) : meanwhile_(std::move(meanwhile)) {}

  StackEnd unwind(const AddressSpace& /*space*/, const ThreadSnapshot& thread,
                  std::vector<UnwoundFrame>& frames) override {
    const std::string_view bytes = thread.stack.view();
    meanwhile_();
    frames.push_back({.address = static_cast<std::uint64_t>(bytes.front())});
    return StackEnd::Root;
  }
  Module describe(ModuleSource& /*source*/) override { return {}; }

 private:
  std::function<void()> meanwhile_;
};

TEST_CASE("a stack that is written over while it is being unwound is unwound again from its copy") {
  const auto ring = std::make_shared<std::string>("a");
  StackLender lender(ring);
  Profile profile;
  const auto write_over = [&] {
    lender.recall_before(1);
    ring->front() = 'x';
  };
  Recorder recorder(profile, std::make_unique<HeldUpUnwinder>(write_over), {});
  recorder.handle(
      {{}, Sampled{Pid{1}, Tid{1}, running_time, 1, CapturedStack{ThreadSnapshot{.stack = lender.lend(0, *ring)}}}});
  CHECK(profile.frames[profile.stacks[profile.samples.at(0).stack].frame].address == 'a');
}

TEST_CASE("past capacity, deep and shallow stacks keep their shares and their total, and a note says so") {
  constexpr std::size_t deep = 6000;
  constexpr int pushes = 60'000;
  const int overload = GENERATE(2, 10);
  const int threads = GENERATE(1, 63);
  EventQueue queue(400 * deep);
  std::array<double, 2> sums{};  // shallow, deep
  std::string note;
  const auto take = [&] {
    const std::optional<Event> event = queue.pop(0ms);
    if (const auto* sample = event ? std::get_if<Sampled>(&event->what) : nullptr) {
      sums.at(std::get<CapturedStack>(sample->stack).user->stack.size() / deep) +=
          static_cast<double>(std::get<std::int64_t>(sample->value));
    } else if (event) {
      note = std::get<Noted>(event->what).text;
    }
  };
  // They alternate strictly, which every second or every fourth sample would get wholly wrong.
  for (int index = 0; index < pushes; ++index) {
    ThreadSnapshot snapshot{.stack = std::string(index % 2 * deep, '\0')};
    queue.push(
        {{}, Sampled{Pid{1}, static_cast<Tid>(index % threads), running_time, 1, CapturedStack{std::move(snapshot)}}});
    if (index % overload == 0) take();
  }
  for (queue.close(); !queue.is_finished();) take();

  CHECK(sums[0] + sums[1] == Approx(pushes).epsilon(0.01));
  CHECK(sums[1] / (sums[0] + sums[1]) == Approx(0.5).margin(0.03));
  CHECK_THAT(note, Contains("could not keep up"));
}

}  // namespace
}  // namespace prof::test
