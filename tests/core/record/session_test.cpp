// The life of a recording, on the simulated machine.

#include <csignal>

#include "core/store/reader.h"
#include "tests/support/catch.h"
#include "tests/support/fake_prober.h"
#include "tests/support/simulated_session.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

constexpr Pid host{100};
constexpr Interrupt ctrl_c{SIGINT, true};
constexpr Interrupt polite_kill{SIGTERM, false};

ProcessScript busy_host(Nanoseconds length) {
  return {.pid = host, .threads = {{{runs("plugin!work", length)}}}, .exit_status = 7};
}

RecordPlan launch(const Schedule& schedule = {}) { return {.command = {"host", "song.wav"}, .schedule = schedule}; }

double uptime_of(const SimulatedSession& session) { return to_seconds(session.machine.uptime()); }

TEST_CASE("a command is recorded to its end, into a whole file with names, and gives its exit status") {
  SimulatedSession session(linux_model(), {busy_host(300ms)});
  CHECK(session.run(launch()) == 7);
  CHECK(session.heard == Lines{"started", "stopped", "reading symbols", "finished"});

  const store::Recording recording = store::parse(session.file, "file");
  CHECK(recording.warnings.empty());
  CHECK(recording.profile.info ==
        RecordingInfo{System::Linux, "0.0", "ptrace", {"host", "song.wav"}, "", 1'000'000'000});
  REQUIRE(recording.profile.symbols.size() == 1);
  CHECK(recording.profile.symbols.begin()->second.source == "plugin");
  CHECK(session.running().at("plugin!work") == Approx(0.3).margin(0.005));
}

TEST_CASE("after -d a command runs on and is waited for, unless --kill ends it") {
  SimulatedSession session(linux_model(), {busy_host(2s)});
  RecordPlan plan = launch({.duration = 200ms});
  plan.kills_command = GENERATE(false, true);
  CHECK(session.run(plan) == (plan.kills_command ? 128 + SIGTERM : 7));
  CHECK(session.heard.back() == (plan.kills_command ? "finished" : "waiting for the command"));
  CHECK(to_seconds(session.profile().totals.duration) == Approx(0.2).margin(0.002));
  CHECK(uptime_of(session) == Approx(plan.kills_command ? 0.2 : 2).margin(0.02));
}

TEST_CASE("record -d counts from the end of a delay, in which nothing is sampled") {
  SimulatedSession session(linux_model(),
                           {{.pid = host, .threads = {{{runs("plugin!early", 500ms), runs("plugin!late", forever)}}}}});
  CHECK(session.run({.pids = {host}, .sampler = {.paused = true}, .schedule = {600ms, 200ms}}) == 0);
  CHECK(session.running().size() == 1);
  CHECK(session.running().at("plugin!late") == Approx(0.2).margin(0.015));
  CHECK(to_seconds(session.profile().totals.paused) == Approx(0.6).margin(0.002));
}

TEST_CASE("a recording of several processes lasts until all have ended") {
  ProcessScript longer = busy_host(400ms);
  longer.pid = Pid{200};
  SimulatedSession session(linux_model(), {busy_host(100ms), longer});
  CHECK(session.run({.pids = {host, longer.pid}}) == 0);
  CHECK(uptime_of(session) == Approx(0.42).margin(0.02));
  CHECK(session.profile().info.target == "processes 100, 200");
  CHECK(session.profile().processes.size() == 2);
}

TEST_CASE("a target that cannot be had is an error before the recording starts") {
  SimulatedSession session(linux_model(), {});
  CHECK_THROWS_AS(session.run(GENERATE(launch(), RecordPlan{.pids = {host}})), Error);
  CHECK(session.heard.empty());
}

TEST_CASE("one Ctrl-C stops sampling, but neither the search for names nor the wait for the command") {
  SimulatedSession session(linux_model(), {busy_host(1s)});
  // timeout and sudo send their signal twice.
  session.user = {{200ms, ctrl_c}, {200ms, ctrl_c}};
  CHECK(session.run(launch()) == 7);
  CHECK(to_seconds(session.profile().totals.duration) == Approx(0.2).margin(0.015));
  CHECK(session.profile().symbols.size() == 1);
}

TEST_CASE("a second Ctrl-C, or a signal to prof alone, leaves the command running") {
  SimulatedSession session(linux_model(), {busy_host(forever)});
  const bool is_from_terminal = GENERATE(false, true);
  session.user = {{200ms, is_from_terminal ? ctrl_c : polite_kill}};
  if (is_from_terminal) session.user.push_back({1s, ctrl_c});
  CHECK(session.run(launch()) == 128 + (is_from_terminal ? SIGINT : SIGTERM));
  CHECK(session.heard.back() == "left running");
  CHECK_FALSE(session.machine.has_ended(host));
}

TEST_CASE("record --module waits for a host, counts -d from the attach, and keeps its note in the file") {
  ProcessScript process{.pid = host,
                        .threads = {{{waits("host!idle", 2s), runs("plugin!work", forever)}}},
                        .modules = {{"plugin", 0x10000000, 2s}},
                        .start = 500ms};
  SimulatedSession session(linux_model(), {process});
  CHECK(session.run({.wanted = Wanted{.modules = {"plugin"}}, .schedule = {.duration = 1s}}) == 0);
  const std::string note = session.profile().totals.caveats.at(0);
  CHECK_THAT(note, Matches("attached to host, process 100, up to 9. ms after it loaded the module; .*"));
  CHECK(session.heard == Lines{"waiting for processes that load plugin", "started", "note: " + note, "stopped",
                               "reading symbols", "finished"});
  CHECK(to_seconds(session.profile().totals.duration) == Approx(1).margin(0.002));
  // It is found at the first look after the load, and those are 90 ms apart.
  CHECK(uptime_of(session) == Approx(3.045).margin(0.047));
}

TEST_CASE("record --module goes on across a restart of a host that cannot be opened at first") {
  const auto host_at = [](Pid pid, Nanoseconds start) {
    return ProcessScript{.pid = pid, .threads = {{{runs("plugin!work", 1s)}}}, .start = start, .starting_for = 150ms};
  };
  SimulatedSession session(windows_model(), {host_at(host, 100ms), host_at(Pid{200}, 1500ms)});
  session.user = {{3s, ControlRequest::Stop}};
  session.run({.wanted = Wanted{.modules = {"plugin"}}});
  const Lines notes = session.profile().totals.notes;
  REQUIRE(notes.size() == 2);
  CHECK_THAT(notes[1], Matches("attached to host, process 200, up to 2.. ms .*"));
  CHECK(session.running().at("plugin!work") > 2 * (1 - 0.15 - 0.09 - 0.02));
}

TEST_CASE("a child that is already running is recorded with --children, and otherwise named in a note") {
  const SystemModel model = GENERATE(linux_model(), windows_model());
  const bool with_children = GENERATE(false, true);
  CAPTURE(model.name, with_children);
  const ProcessScript server{.pid = host, .threads = {{{waits("host!accept", forever)}}}};
  const ProcessScript worker{
      .pid = Pid{200}, .name = "worker", .threads = {{{runs("worker!query", forever)}}}, .parent = host};
  SimulatedSession session(model, {server, worker});
  session.machine.sleep_until(session.machine.now() + 1s);
  session.run({.pids = {host}, .schedule = {.duration = 1s}, .with_children = with_children});
  if (with_children) {
    CHECK(session.running().at("worker!query") == Approx(1).epsilon(0.05));
    CHECK(session.profile().totals.notes.empty());
  } else {
    CHECK_THAT(session.profile().totals.obstacle, Matches(".*such as worker, used (0.9|1.0).. s .*--children.*"));
  }
}

TEST_CASE("a child that leaves the command's job is found all the same, with a note") {
  const ProcessScript child{.pid = Pid{200},
                            .name = "child",
                            .threads = {{{runs("child!work", 1s)}}},
                            .parent = host,
                            .start = 250ms,
                            .leaves_job = true};
  SimulatedSession session(windows_model(), {busy_host(2s), child});
  session.run(launch());
  CHECK(session.running().at("child!work") > 0.85);
  CHECK_THAT(session.profile().totals.caveats.at(0), Contains("child, process 200, is outside the command's job"));
}

TEST_CASE("a timeout bounds the wait for a module, and not the recording") {
  const ProcessScript process{.pid = host,
                              .threads = {{{waits("host!idle", 2s), runs("plugin!work", forever)}}},
                              .modules = {{"plugin", 0x10000000, 2s}}};
  RecordPlan plan{.wanted = Wanted{.modules = {"other,plugin"}}, .schedule = {.duration = 3s}, .timeout = 1s};
  SimulatedSession too_soon(windows_model(), {process});
  CHECK_THROWS_WITH(too_soon.run(plan), Contains("within --timeout 1s"));
  CHECK(uptime_of(too_soon) == Approx(1.03).margin(0.04));
  plan.timeout = 3s;
  SimulatedSession in_time(windows_model(), {process});
  CHECK(in_time.run(plan) == 0);
  CHECK(to_seconds(in_time.profile().totals.duration) == Approx(3).margin(0.02));
}

TEST_CASE("a wait that is stopped before any process is found starts no recording") {
  ProcessScript denied = busy_host(forever);
  denied.is_denied = true;
  SimulatedSession session(linux_model(), {denied});
  session.user = {{1s, ctrl_c}};
  CHECK_THROWS_WITH(session.run({.wanted = Wanted{.modules = {"plugin"}}}), Contains("nothing was recorded"));
  CHECK(session.heard == Lines{"note: 1 process could not be inspected: ask an administrator",
                               "waiting for processes that load plugin"});
  CHECK(uptime_of(session) == Approx(1).margin(0.06));
}

TEST_CASE("a command is held for its probes, and its counts are in the file") {
  FakeProbes prober;
  SimulatedSession session(linux_model(), {busy_host(300ms)});
  session.make_call_counter = [&](EventQueue& events) {
    return std::make_unique<CallCounter>(std::vector<std::string>{"plugin"}, plan_at_once, prober.tools(),
                                         session.machine.make_directory(), events, session.machine);
  };
  std::uint64_t calls = 0;
  session.on_round = [&] {
    if (calls++ == 0) prober.load(host, {"plugin", "plugin", 0x10000000});
    prober.call(host, "plugin", 0);
  };
  CHECK(session.run(launch()) == 7);

  const Profile profile = session.profile();
  CHECK(profile.calls.is_from_first_call);
  REQUIRE(profile.calls.functions.size() == 1);
  CHECK(profile.calls.functions[0].calls == calls);
  CHECK(calls > 10);
}

TEST_CASE("a duration starts once the probes are in") {
  FakeProbes prober;
  SimulatedSession session(linux_model(), {busy_host(5s)});
  std::promise<ProbePlan> plan;
  session.make_call_counter = [&](EventQueue& events) {
    const auto start_plan = [&](const LoadedCode&, ProbeTechnique, const std::atomic<bool>&) {
      return plan.get_future();
    };
    return std::make_unique<CallCounter>(std::vector<std::string>{"plugin"}, start_plan, prober.tools(),
                                         session.machine.make_directory(), events, session.machine);
  };
  prober.map(host, {"plugin", "plugin", 0x10000000});
  const TimePoint start = session.machine.now();
  bool is_planned = false;
  session.on_round = [&] {
    if (session.machine.now() > start + 2s && !std::exchange(is_planned, true))
      plan.set_value(plan_of({"plugin"}, {"work"}));
  };
  session.run({.pids = {host}, .schedule = {.duration = 1s}});

  const CallCounts::Interval interval = session.profile().calls.intervals.at(0);
  CHECK(to_seconds(interval.from) == Approx(2).margin(0.05));
  CHECK(to_seconds(interval.to - interval.from) == Approx(1).margin(0.02));
}

TEST_CASE("a full disk stops the sampler, and a command is still waited for") {
  SimulatedSession session(linux_model(), {busy_host(2s)});
  session.disk_bytes = 40;  // the header fits
  SECTION("launched") {
    CHECK(session.run(launch()) == 125);
    CHECK(session.heard.at(1) == "failed: the disk is full");
    CHECK(session.machine.has_ended(host));
  }
  SECTION("attached") { CHECK_THROWS_WITH(session.run({.pids = {host}}), "the disk is full"); }
  CHECK(session.machine.counts.releases == 1);
}

TEST_CASE("an exception in the sampling loop stops the sampler, and the samples so far are in the file") {
  SimulatedSession session(linux_model(), {busy_host(forever)});
  session.on_round = [&] {
    if (session.machine.uptime() > 300ms) throw std::bad_alloc();
  };
  CHECK_THROWS_AS(session.run({.pids = {host}}), std::bad_alloc);
  CHECK(session.machine.counts.releases == 1);
  CHECK(session.running().at("plugin!work") == Approx(0.3).margin(0.015));
}

}  // namespace
}  // namespace prof::test
