#include "core/record/polling/wait_poller.h"

#include <catch2/catch.hpp>

#include "tests/support/manual_time.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// One blocked thread, as /proc shows it.
struct BlockedThread {
  std::uint64_t switches = 1;
  bool wakes_during_copy = false;
  bool is_denied = false;
  int copies = 0;
};

class Inspector final : public ThreadInspector {
 public:
  explicit Inspector(BlockedThread& thread) : thread_(thread) {}

  std::optional<ThreadClocks> clocks() override { return ThreadClocks{.switches = thread_.switches}; }
  std::optional<bool> is_runnable() override { return false; }
  BlockedStack read_blocked_stack() override {
    ++thread_.copies;
    if (thread_.wakes_during_copy) ++thread_.switches;
    if (thread_.is_denied) return StackDenied{"denied"};
    return ThreadSnapshot{{}, "stack"};
  }

 private:
  BlockedThread& thread_;
};

struct Rounds {
  void run(int count, bool is_listed = true) {
    for (int round = 0; round < count; ++round, time.pass(10ms)) {
      std::ranges::move(poller.poll([&] { return std::vector(is_listed ? 1 : 0, std::pair(Pid{1}, Tid{1})); }),
                        std::back_inserter(events));
    }
  }

  Nanoseconds total() const {
    Nanoseconds sum{};
    for (const Event& event : events) {
      if (const auto* sample = std::get_if<Sampled>(&event.what))
        sum += Nanoseconds(std::get<std::int64_t>(sample->value));
    }
    return sum;
  }

  BlockedThread thread;
  ManualTime time;
  WaitPoller poller{10ms, time, [this](Pid, Tid) { return std::make_unique<Inspector>(thread); }};
  std::vector<Event> events;
};

TEST_CASE("a thread that stays blocked is copied once, and all its wait is reported when it ends") {
  Rounds rounds;
  rounds.run(36);
  rounds.run(1, false);
  CHECK(rounds.thread.copies == 1);
  CHECK(rounds.total() == 350ms);
  CHECK(rounds.events.size() == 5);
}

TEST_CASE("a pause is no part of a wait") {
  Rounds rounds;
  rounds.run(4);
  std::ranges::move(rounds.poller.pause(), std::back_inserter(rounds.events));
  rounds.time.pass(1s);
  rounds.run(3);
  rounds.run(1, false);
  CHECK(rounds.total() == 50ms);
}

TEST_CASE("a stack that may be torn is left out, and is read again") {
  Rounds rounds;
  rounds.thread.wakes_during_copy = true;
  rounds.run(2);
  CHECK(rounds.thread.copies == 2);
  CHECK(std::get<CapturedStack>(std::get<Sampled>(rounds.events.at(1).what).stack).user->stack.empty());
}

TEST_CASE("a wait whose stack is denied still has its time, and a note") {
  Rounds rounds;
  rounds.thread.is_denied = true;
  rounds.run(11);
  CHECK(std::get<Noted>(rounds.events.at(0).what).text == "denied");
  CHECK(std::holds_alternative<NoStack>(std::get<Sampled>(rounds.events.at(1).what).stack));
  CHECK(rounds.total() == 100ms);
}

}  // namespace
}  // namespace prof::test
