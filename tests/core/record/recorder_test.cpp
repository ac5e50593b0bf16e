#include "core/record/recorder.h"

#include "core/record/event_queue.h"
#include "tests/support/catch.h"
#include "tests/support/named_source.h"
#include "tests/support/simulated_machine.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

class Story {
 public:
  template <class What>
  void tell(What what) {
    recorder_.handle({now_ += 1ms, std::move(what)});
  }
  void map(Pid pid, const char* name) {
    tell(CodeMapped{pid, {0x1000, 0x2000, 0, std::make_shared<NamedSource>(name)}});
  }
  TimePoint sample(Pid pid, decltype(Sampled::value) value = 1, MetricId metric = running_time) {
    ThreadSnapshot snapshot;
    snapshot.registers[Register::Rip] = 0x1800;
    tell(Sampled{pid, Tid{number(pid)}, metric, value, CapturedStack{snapshot}});
    return now_;
  }

  const Profile& profile() const { return profile_; }
  std::vector<std::string> places() const {
    std::vector<std::string> all;
    all.reserve(profile_.samples.size());
    for (const Sample& sample : profile_.samples) {
      all.push_back(profile_.processes[profile_.threads[sample.thread].process].name + ' ' +
                    profile_.modules[profile_.frames[profile_.stacks[sample.stack].frame].module].path);
    }
    return all;
  }

 private:
  Profile profile_;
  TimePoint now_;
  Recorder recorder_{profile_, SimulatedMachine::make_unwinder(), now_};
};

constexpr Pid parent{1};
constexpr Pid child{2};

TEST_CASE("a frame is bound to the module of its own time, through fork, exec and a reused ID") {
  Story story;
  story.tell(ProcessStarted{parent, "host"});
  story.map(parent, "a.so");
  story.tell(ProcessStarted{child, "", parent});
  story.map(parent, "b.so");
  story.sample(parent);
  story.sample(child);
  story.tell(ProcessStarted{child, "other"});
  story.sample(child);
  story.tell(CodeUnmapped{parent, {0x1000, 0x2000}});
  story.sample(parent);
  CHECK(story.places() == std::vector<std::string>{"host b.so", "host a.so", "other [unknown]", "host [unknown]"});
  CHECK(story.profile().processes.size() == 3);
}

TEST_CASE("a sample that is weighed later keeps the module that it was taken in") {
  Story story;
  story.tell(ProcessStarted{parent, "host"});
  story.map(parent, "a.dll");
  const TimePoint first = story.sample(parent, WeighedLater{});
  story.sample(parent, WeighedLater{});
  story.map(parent, "b.dll");
  story.tell(SamplesWeighed{Tid{1}, {{first, 7ms}}});
  CHECK(story.places() == std::vector<std::string>{"host a.dll"});
  CHECK(story.profile().samples.at(0).duration() == 7ms);
}

TEST_CASE("the rest of a wait has its stack, unless the sample with that stack was dropped") {
  Story story;
  story.tell(ProcessStarted{parent, "host"});
  story.map(parent, "a.dll");
  const TimePoint began = story.sample(parent, 1, waiting_time);
  story.map(parent, "b.dll");
  story.tell(Sampled{parent, Tid{1}, waiting_time, 5, SameStackAs{began}});
  story.tell(Sampled{parent, Tid{1}, waiting_time, 5, SameStackAs{began + 1ms}});
  CHECK(story.places() == std::vector<std::string>{"host a.dll", "host a.dll", "host [unknown]"});
}

TEST_CASE("time with no stack is unknown code on a truncated stack") {
  Story story;
  story.tell(ProcessStarted{parent, "host"});
  story.tell(Sampled{parent, Tid{1}, running_time, 5, NoStack{}});
  CHECK(story.places() == std::vector<std::string>{"host [unknown]"});
  CHECK(story.profile().stacks[story.profile().samples.at(0).stack].caller == truncated_root);
}

TEST_CASE("a full queue drops and counts samples, and nothing else") {
  EventQueue queue(0);
  queue.push({{}, Sampled{}});
  queue.push({{}, Sampled{}});
  queue.push({{}, CodeMapped{}});
  CHECK(std::get<SamplesLost>(queue.pop(0ms).value().what).count == 2);
  CHECK(std::holds_alternative<CodeMapped>(queue.pop(0ms).value().what));
}

TEST_CASE("a mapping that is partly replaced keeps its other parts' file offsets") {
  AddressSpace space;
  space.map({0x1000, 0x5000, 0x100});
  space.map({0x2000, 0x3000, 0x900});
  CHECK(space.find(0x1fff)->file_offset == 0x100);
  CHECK(space.find(0x2000)->file_offset == 0x900);
  CHECK(space.find(0x3000)->file_offset == 0x2100);
  CHECK(space.find(0x5000) == nullptr);
}

}  // namespace
}  // namespace prof::test
