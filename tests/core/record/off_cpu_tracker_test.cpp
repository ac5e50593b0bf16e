#include "core/record/perf/off_cpu_tracker.h"

#include "core/record/recorder.h"
#include "tests/support/catch.h"
#include "tests/support/simulated_machine.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t no_look = 0;

// One thread's switches and looks, through the real recorder. A stack is only its address.
class Story {
 public:
  void run(Nanoseconds length) { now_ += length; }

  // It is woken `latency` before it gets a CPU. With an address, it is looked at meanwhile.
  void wait(Nanoseconds length, std::uint64_t address, Nanoseconds latency = {}) {
    tracker_.switched_out(now_, false);
    if (address != no_look) look(now_ + length / 2, now_ + length / 2, address);
    tracker_.report(now_ + length);
    now_ += length + latency;
    ready_clock_ += latency;
    tracker_.switched_in(now_);
  }

  void be_preempted(Nanoseconds length) {
    tracker_.switched_out(now_, true);
    ready_clock_ += length;
    tracker_.switched_in(now_ += length);
  }

  void look(TimePoint start, TimePoint end, std::uint64_t address) {
    ThreadSnapshot snapshot;
    snapshot.registers[Register::Rip] = address;
    tracker_.looked(end, {start, snapshot, ready_clock_});
  }

  TimePoint now() const { return now_; }

  // Waiting time by address; unseen time is at 0.
  std::map<std::uint64_t, Nanoseconds> finish() {
    tracker_.looked(now_, {now_, NotBlocked{}, ready_clock_});
    tracker_.finish(now_);
    Recorder recorder(profile_, SimulatedMachine::make_unwinder(), {});
    while (const std::optional<Event> event = events_.pop(0ms)) recorder.handle(*event);
    std::map<std::uint64_t, Nanoseconds> times;
    for (const Sample& sample : profile_.samples)
      times[profile_.frames[profile_.stacks[sample.stack].frame].address] += sample.duration();
    return times;
  }

  Nanoseconds ready() const {
    Nanoseconds sum{};
    for (const ReadyTime& time : profile_.ready_times) sum += time.length;
    return sum;
  }

 private:
  TimePoint now_;
  Nanoseconds ready_clock_{};
  EventQueue events_;
  OffCpuTracker tracker_{Pid{1}, Tid{1}, now_, OffCpuTracker::Start::Forked, events_};
  Profile profile_;
};

using Times = std::map<std::uint64_t, Nanoseconds>;

TEST_CASE("short waits keep their time beside long ones, however seldom they are looked at") {
  Story story;
  for (int round = 0; round < 100; ++round) {
    for (int index = 0; index < 50; ++index) story.wait(100us, index == 7 && round % 3 == 0 ? 1 : no_look);
    story.wait(20ms, 2);
    story.run(1ms);
  }
  CHECK(story.finish() == Times{{1, 500ms}, {2, 2s}});
}

TEST_CASE("waits of a length that is never looked at are unseen, and go to no other stack") {
  Story story;
  for (int round = 0; round < 10; ++round) {
    story.wait(10us, no_look);
    story.wait(300ms, 2);
  }
  CHECK(story.finish() == Times{{0, 100us}, {2, 3s}});
}

TEST_CASE("preemption, and the wait for a CPU after a wake-up, are ready time") {
  Story story;
  for (int round = 0; round < 10; ++round) {
    story.wait(5ms, 1, 3ms);
    story.be_preempted(4ms);
  }
  CHECK(story.finish() == Times{{1, 50ms}});
  CHECK(story.ready() == 70ms);
}

TEST_CASE("a look during which the thread ran gives no stack") {
  Story story;
  const TimePoint start = story.now();
  story.wait(1ms, no_look);
  story.look(start + 500us, story.now(), 1);
  CHECK(story.finish() == Times{{0, 1ms}});
}

}  // namespace
}  // namespace prof::test
