#include "core/calls/call_counter.h"

#include <thread>

#include "tests/support/catch.h"
#include "tests/support/fake_prober.h"
#include "tests/support/manual_time.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;
using Counts = std::vector<std::uint64_t>;
using Notes = std::vector<std::string>;

constexpr Pid host{10};
constexpr Pid other_host{11};
constexpr const char* plugin = "/opt/libplugin.so";

// As the real ones do, it lists a process only when its modules differ from those at the last look.
class ModuleChanges final : public ProcessDirectory {
 public:
  explicit ModuleChanges(FakeProbes& processes) : processes_(processes) {}

  std::vector<ProcessEntry> changed() override {
    std::vector<ProcessEntry> entries;
    for (const Pid pid : {host, other_host}) {
      std::vector<std::string> paths;
      for (const LoadedCode& code : processes_.loaded(pid)) paths.push_back(code.path);
      if (std::exchange(seen_[pid], paths) != paths) entries.push_back({.pid = pid, .modules = paths});
    }
    return entries;
  }
  std::chrono::milliseconds interval() const override { return 100ms; }
  std::string how_to_inspect_all() const override { return {}; }

 private:
  FakeProbes& processes_;
  std::map<Pid, std::vector<std::string>> seen_;
};

// A counter for the module "plugin", and what it has pushed.
struct Counting {
  explicit Counting(bool with_fallback = false) : has_fallback(with_fallback) {}

  bool has_fallback;
  ManualTime time;
  EventQueue events;
  StartPlan start_plan = plan_at_once;
  int plans_started = 0;
  std::set<Pid> sampled{host, other_host};
  bool is_paused = false;
  FakeProbes system;
  CallCounter counter{{"plugin"},
                      [this](const LoadedCode& code, ProbeTechnique technique, const std::atomic<bool>& is_cancelled) {
                        ++plans_started;
                        return start_plan(code, technique, is_cancelled);
                      },
                      system.tools(has_fallback),
                      std::make_unique<ModuleChanges>(system),
                      events,
                      time};

  std::vector<CallsCounted> counted;
  std::vector<TimePoint> counted_until;
  std::vector<ProbeEdgesKnown> edges;
  Notes notes;

  void load(Pid pid, std::uint64_t version = 1) { system.load(pid, {plugin, plugin, 0x10000, version}); }
  void call(Pid pid, std::uint64_t times) { system.call(pid, plugin, 0, times); }
  bool has_probes(Pid pid) const { return system.has_probes(pid, plugin); }

  void poll_after(Nanoseconds wait = CallCounter::look_interval) {
    time.pass(wait);
    counter.poll([&](Pid pid) { return sampled.contains(pid); }, is_paused);
    read_events();
  }
  void finish() {
    counter.finish();
    read_events();
  }

  void read_events() {
    events.close();  // so that pop() does not wait
    while (const std::optional<Event> event = events.pop(0ms)) {
      if (const auto* note = std::get_if<Noted>(&event->what)) notes.push_back(note->text);
      if (const auto* known = std::get_if<ProbeEdgesKnown>(&event->what)) edges.push_back(*known);
      if (const auto* calls = std::get_if<CallsCounted>(&event->what)) {
        counted.push_back(*calls);
        counted_until.push_back(event->time);
      }
    }
  }

  // Of the first function, each time that probes were removed.
  Counts counts() const {
    Counts all;
    for (const CallsCounted& calls : counted) all.push_back(calls.functions.at(0).second.calls);
    return all;
  }
};

// One that the counter must wait for, and that is then made on the waiting thread.
template <class Make>
StartPlan planning_by(Make make) {
  return [make](const LoadedCode& code, ProbeTechnique, const std::atomic<bool>&) {
    return std::async(std::launch::deferred, make, code);
  };
}

TEST_CASE_METHOD(Counting, "a held command is counted from the module's first call until the end") {
  counter.hold_command(host, false);
  time.pass(1s);
  const TimePoint loaded = time.now();
  load(host);
  call(host, 5);
  poll_after(2s);
  call(host, 2);
  finish();

  REQUIRE(counts() == Counts{7});
  CHECK(counted[0].pid == host);
  CHECK(counted[0].module.path == plugin);
  CHECK(counted[0].is_from_first_call);
  CHECK(counted[0].since == loaded);
  CHECK(counted_until[0] == loaded + 2s);
  CHECK(counted[0].cost_ns == FakeProbes::cost_of_a_call_ns);
  CHECK(counted[0].bias_ns == FakeProbes::bias_of_a_call_ns);
  CHECK(notes.empty());
  CHECK_FALSE(has_probes(host));
  CHECK_FALSE(system.is_holding());
}

TEST_CASE_METHOD(Counting, "the plan is for the prober's technique, and its edges and skipped sites are passed on") {
  start_plan = [](const LoadedCode& code, ProbeTechnique technique, const std::atomic<bool>&) {
    CHECK(technique == ProbeTechnique::Patch);
    return std::async(std::launch::deferred, [code] {
      ProbePlan plan = plan_of(code, {"work", "tiny"});
      plan.sites[1].probe = SkippedSite{"it is too short to patch"};
      plan.probe_edges = {0x1001};
      return plan;
    });
  };
  counter.hold_command(host, false);
  load(host);
  finish();
  CHECK(edges.at(0).addresses == Counts{0x1001});
  CHECK(counted.at(0).functions.at(0).second.skip_reason.empty());
  CHECK(counted.at(0).functions.at(1).first == 0x1100);
  CHECK(counted.at(0).functions.at(1).second.skip_reason == "it is too short to patch");
}

TEST_CASE_METHOD(Counting,
                 "a load that is not held is found at the next look, and is not counted from the first call") {
  poll_after();
  load(host);
  call(host, 100);
  poll_after(119ms);
  CHECK_FALSE(has_probes(host));
  poll_after(1ms);
  call(host, 3);
  finish();
  REQUIRE(counts() == Counts{3});
  CHECK_FALSE(counted[0].is_from_first_call);
}

TEST_CASE_METHOD(Counting, "polling does not wait for a plan, and asks again soon") {
  std::promise<ProbePlan> plan;
  start_plan = [&](const LoadedCode&, ProbeTechnique, const std::atomic<bool>&) { return plan.get_future(); };
  load(host);
  poll_after();
  poll_after(10ms);
  CHECK_FALSE(has_probes(host));
  plan.set_value(plan_of({plugin}, {"work"}));
  poll_after(10ms);
  CHECK(has_probes(host));
  CHECK(plans_started == 1);
}

TEST_CASE_METHOD(Counting, "sampling goes on while a held load waits for its plan") {
  start_plan = planning_by([this](const LoadedCode& code) {
    std::async(std::launch::async, [this] { poll_after(); }).get();
    return plan_of(code, {"work"});
  });
  counter.hold_command(host, false);
  load(host);
  CHECK(has_probes(host));
}

TEST_CASE_METHOD(Counting, "a held command's other process spoils the claim that no call was missed") {
  counter.hold_command(host, false);
  load(host);
  load(other_host);
  poll_after();
  call(host, 1);
  call(other_host, 2);
  finish();
  REQUIRE(counts() == Counts{1, 2});
  CHECK_FALSE(counted[0].is_from_first_call);
  CHECK(plans_started == 1);
}

TEST_CASE_METHOD(Counting, "a held command that loads the module again at the same address loses no call") {
  counter.hold_command(host, false);
  load(host);
  call(host, 4);
  system.unload(host, plugin);
  SECTION("before the unload is noticed") {}
  SECTION("after it is noticed") { poll_after(); }
  load(host);
  call(host, 6);
  poll_after();
  finish();
  REQUIRE(counts() == Counts{4, 6});
  CHECK(counted[1].is_from_first_call);
  CHECK(plans_started == 1);
}

TEST_CASE_METHOD(Counting, "a reload between two looks is found although the list of modules is the same") {
  system.can_hold = false;
  load(host);
  poll_after();
  call(host, 4);
  system.unload(host, plugin);
  load(host);
  poll_after();
  call(host, 6);
  finish();
  CHECK(counts() == Counts{4, 6});
}

TEST_CASE_METHOD(Counting, "another build at the same path gets a plan of its own") {
  counter.hold_command(host, false);
  load(host, 1);
  system.unload(host, plugin);
  load(host, 2);
  CHECK(plans_started == 2);
  CHECK(has_probes(host));
}

TEST_CASE_METHOD(Counting, "probes are out from the moment of a pause until the moment it ends") {
  counter.hold_command(host, false);
  load(host);
  call(host, 1);
  poll_after();
  is_paused = true;
  poll_after(1ms);
  CHECK_FALSE(has_probes(host));
  call(host, 100);
  poll_after(1s);
  is_paused = false;
  poll_after(1ms);
  call(host, 2);
  finish();
  REQUIRE(counts() == Counts{1, 2});
  CHECK(counted[1].since - counted_until[0] == 1001ms);
  CHECK_FALSE(counted[1].is_from_first_call);
}

TEST_CASE_METHOD(Counting, "a command that starts paused gets its probes when it is resumed") {
  is_paused = true;
  counter.hold_command(host, true);
  load(host);
  poll_after();
  CHECK_FALSE(has_probes(host));
  is_paused = false;
  poll_after(1ms);
  call(host, 2);
  finish();
  REQUIRE(counts() == Counts{2});
  CHECK_FALSE(counted[0].is_from_first_call);
}

TEST_CASE_METHOD(Counting, "the counts of a process that ends are pushed at the next look, and only then") {
  load(host);
  load(other_host);
  poll_after();
  call(host, 8);
  system.end(host);
  sampled.erase(host);
  poll_after();
  CHECK(counts() == Counts{8});
  CHECK(has_probes(other_host));
  finish();
  CHECK(counts() == Counts{8, 0});
}

TEST_CASE_METHOD(Counting, "a process has probes only while it is sampled") {
  sampled.clear();
  load(host);
  poll_after();
  CHECK_FALSE(has_probes(host));
  sampled = {host};
  poll_after();
  CHECK(has_probes(host));
  sampled.clear();
  poll_after();
  CHECK_FALSE(has_probes(host));
}

TEST_CASE_METHOD(Counting, "other modules are left alone, and the user is told if the wanted one never came") {
  counter.hold_command(host, false);
  system.load(host, {"/lib/libc.so.6", "", 1});
  poll_after();
  CHECK_FALSE(system.has_probes(host, "/lib/libc.so.6"));
  finish();
  CHECK(counted.empty());
  REQUIRE(notes.size() == 1);
  CHECK_THAT(notes[0], Contains("no sampled process had plugin loaded"));
}

TEST_CASE_METHOD(Counting, "a plan that fails is reported once, with its cause and its hint") {
  start_plan = planning_by([](const LoadedCode&) -> ProbePlan { throw Error("it has no symbols", "get some"); });
  if (GENERATE(false, true)) counter.hold_command(host, false);
  load(host);
  poll_after();
  poll_after();
  finish();
  CHECK(notes == Notes{"calls are not counted: it has no symbols; get some"});
  CHECK(counted.empty());
}

TEST_CASE_METHOD(Counting, "a process that forbids probes does not stop the others from being counted") {
  system.forbid_probes_in(host);
  load(host);
  load(other_host);
  poll_after();
  call(other_host, 9);
  poll_after();
  finish();
  CHECK(notes == Notes{"calls are not counted: the process forbids probes; ask its owner"});
  CHECK(counts() == Counts{9});
}

TEST_CASE("a process that forbids patches gets the fallback, and the user is told why") {
  Counting run(true);
  run.system.forbid_probes_in(host);
  run.counter.hold_command(host, false);
  run.load(host);
  run.call(host, 9);
  run.time.pass(1s);
  run.finish();
  REQUIRE(run.counts() == Counts{9});
  CHECK(run.counted[0].is_from_first_call);
  CHECK(run.notes ==
        Notes{"using uprobes, which cost about 1000 ns a call: the process forbids probes; ask its owner"});
}

TEST_CASE_METHOD(Counting, "a process that was found by polling is held at its later loads") {
  load(host);
  poll_after();
  system.unload(host, plugin);
  load(host);
  call(host, 6);
  finish();
  CHECK(counts() == Counts{0, 6});
}

TEST_CASE_METHOD(Counting, "a held descendant keeps its probes before the sampler has heard of it") {
  counter.hold_command(host, false);
  system.hold_as_descendant(other_host);
  sampled.erase(other_host);
  load(other_host);
  poll_after();
  call(other_host, 3);
  system.end(other_host);
  poll_after();
  REQUIRE(counts() == Counts{3});
  CHECK(counted[0].is_from_first_call);
}

TEST_CASE_METHOD(Counting, "polling leaves a module that a held process is loading, unless it is never announced") {
  counter.hold_command(host, false);
  system.map(host, {plugin, plugin, 0x10000, 1});
  poll_after();
  CHECK_FALSE(has_probes(host));
  const bool is_announced = GENERATE(true, false);
  is_announced ? load(host) : poll_after(3s);
  CHECK(has_probes(host));
  finish();
  CHECK(counted.at(0).is_from_first_call == is_announced);
}

TEST_CASE_METHOD(Counting, "a load that went on without prof spoils the claim that no call was missed") {
  counter.hold_command(host, false);
  load(host);
  system.has_missed = true;
  finish();
  CHECK_FALSE(counted.at(0).is_from_first_call);
}

TEST_CASE_METHOD(Counting, "a module that was not seen may have been in a load that was missed") {
  counter.hold_command(host, false);
  system.has_missed = true;
  finish();
  REQUIRE(notes.size() == 1);
  CHECK_THAT(notes[0], Contains("Not every load was watched"));
}

TEST_CASE_METHOD(Counting, "a command that cannot be held is counted by polling") {
  system.can_hold = false;
  counter.hold_command(host, false);
  load(host);
  poll_after();
  finish();
  CHECK_FALSE(counted.at(0).is_from_first_call);
  CHECK_THAT(notes.at(0), Contains("its first calls are missed: it cannot be held"));
}

TEST_CASE_METHOD(Counting, "a file that could not be read through one process is read again through the next") {
  const auto [kind, plans] = GENERATE(table<ErrorKind, int>({{ErrorKind::Other, 2}, {ErrorKind::Usage, 1}}));
  start_plan = planning_by([this, &kind](const LoadedCode& code) {
    if (plans_started == 1) throw Error("no", "", kind);
    return plan_of(code, {"work"});
  });
  load(host);
  load(other_host);
  poll_after();
  CHECK(plans_started == plans);
  CHECK(has_probes(other_host) == (plans == 2));
}

TEST_CASE_METHOD(Counting, "finishing cancels a plan that is being made") {
  start_plan = [](const LoadedCode&, ProbeTechnique, const std::atomic<bool>& is_cancelled) {
    return std::async(std::launch::async, [&]() -> ProbePlan {
      while (!is_cancelled) std::this_thread::yield();
      throw Error("cancelled");
    });
  };
  load(host);
  poll_after();
  finish();
  CHECK(notes == Notes{"calls are not counted: the recording ended while symbols were being read"});
}

TEST_CASE_METHOD(Counting, "the cost is warned of when it is over a tenth of the time for which probes were in") {
  const auto [calls, warnings] = GENERATE(table<std::uint64_t, std::size_t>({{100'000, 0}, {100'001, 1}}));
  counter.hold_command(host, false);
  time.pass(1min);
  load(host);
  call(host, calls);  // at a microsecond each
  time.pass(1s);
  finish();
  CHECK(notes.size() == warnings);
}

TEST_CASE("the cost warning names just enough of the most called functions, with overloads as one") {
  ProbeOverhead overhead;
  overhead.add_probed_time(1s);
  overhead.add_calls("rare()", 60'000);
  overhead.add_calls("dsp::mix(int)", 150'000);
  overhead.add_calls("dsp::mix(float)", 150'000);
  overhead.add_calls("clamp", 200'000);
  CHECK(overhead.warning(1000) ==
        "probes took over 10% of the run, at about 1000 ns a call; to cut that, add --exclude-function dsp::mix "
        "--exclude-function clamp");
}

TEST_CASE("the cost warning names at most five functions") {
  ProbeOverhead overhead;
  overhead.add_probed_time(1s);
  for (char name = 'a'; name <= 'z'; ++name) overhead.add_calls(std::string(1, name), 1'000'000);
  CHECK_THAT(overhead.warning(1000).value_or(""), EndsWith(" d --exclude-function e"));
}

}  // namespace
}  // namespace prof::test
