// The polling sampler on the simulated machine. Each case compares a recording with what its script really did.

#include "tests/support/catch.h"
#include "tests/support/simulated_session.h"
#include "tests/support/tolerance.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr Pid host{100};

SystemModel any_system() { return GENERATE(linux_model(), windows_model(), wine_model()); }

double time_at(const TimeByPlace& times, const std::string& place) {
  return times.contains(place) ? times.at(place) : 0;
}

RecordPlan launch(const SamplerOptions& options = {}) { return {.command = {"host"}, .sampler = options}; }

RecordPlan attach_for(Nanoseconds duration, const SamplerOptions& options = {}) {
  return {.pids = {host}, .sampler = options, .schedule = {.duration = duration}};
}

ThreadScript six_three_one(int rounds) {
  return {{runs("plugin!six", 4620us), runs("plugin!three", 2310us), runs("plugin!one", 770us)}, rounds};
}

// Under Wine nothing tells the cost of a stop from the thread's own CPU time.
double cost_of_stops(const SimulatedSession& session) {
  const SystemModel& model = session.machine.model();
  const bool is_counted = model.cpu_clock == SystemModel::CpuClock::RoundedDown;
  return is_counted ? session.machine.counts.stops * to_seconds(model.cpu_per_stop) : 0;
}

// The recording's running time is within `total_error` of the truth's, as a fraction, and little of it is unseen. Each
// place's share is within what so many samples allow, and no other place has any.
void check_running_time(SimulatedSession& session, double total_error) {
  const Profile profile = session.profile();
  TimeByPlace seen = session.machine.time_by_place(profile, running_time);
  const TimeByPlace truth = session.machine.scheduler().time_running();
  const auto samples = static_cast<double>(std::ranges::count(profile.samples, running_time, &Sample::metric));
  CHECK(total_of(seen) == Approx(total_of(truth) + cost_of_stops(session)).epsilon(total_error));
  CHECK(time_at(seen, "[unseen]") < 0.05 * total_of(truth) + cost_of_stops(session));
  seen.erase("[unseen]");
  for (const auto& [place, seconds] : truth) {
    CAPTURE(place, samples);
    const double share = seconds / total_of(truth);
    CHECK(time_at(seen, place) / total_of(seen) == Approx(share).margin(share_tolerance(share, samples, 0.001)));
  }
  for (const auto& [place, seconds] : seen) {
    CAPTURE(place, seconds);
    CHECK(truth.contains(place));
  }
}

TEST_CASE("a busy thread's time and split are right, also when the timer is very late") {
  SystemModel model = any_system();
  if (GENERATE(false, true)) model.timer_lateness = 12ms;
  CAPTURE(model.name, model.timer_lateness.count());
  SimulatedSession session(model, {{.pid = host, .threads = {six_three_one(650)}}});
  session.run(launch());
  check_running_time(session, 0.01);
  CHECK(to_seconds(session.profile().totals.cpu_clock->total()) ==
        Approx(650 * 0.0077 + cost_of_stops(session)).epsilon(0.02));
}

TEST_CASE("a thread that runs in short bursts has its time in its code, and none in its wait") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  const ThreadScript bursts{{runs("plugin!mix", 1800us), runs("plugin!meter", 600us), waits("system!sleep", 6700us)},
                            1500};
  SimulatedSession session(model, {{.pid = host, .threads = {bursts}}});
  session.run(launch());
  check_running_time(session, 0.01);
}

TEST_CASE("time in one long system call is charged to the code that entered it") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  const ThreadScript copy{{runs("plugin!prepare", 300ms), in_kernel("system!write", 300ms)}, 3};
  SimulatedSession session(model, {{.pid = host, .threads = {copy, {{waits("system!join", 3s)}}}}});
  session.run(launch());
  CHECK(time_at(session.running(), "plugin!prepare") == Approx(0.9).margin(0.06));
  // The last call ends with its thread, and so is never stopped in on Linux.
  CHECK(time_at(session.running(), "system!write") == Approx(model.system == System::Linux ? 0.6 : 0.9).margin(0.06));
}

TEST_CASE("time spent waiting for a CPU is not running time") {
  SystemModel model = any_system();
  CAPTURE(model.name);
  SECTION("because other programs have them") {
    const ThreadScript starved{
        {runs("plugin!first", 200ms), is_ready("plugin!second", 400ms), runs("plugin!second", 200ms)}, 5};
    SimulatedSession session(model, {{.pid = host, .threads = {starved}}});
    session.run(launch());
    CHECK(time_at(session.running(), "plugin!first") == Approx(1).epsilon(0.08));
    CHECK(time_at(session.running(), "plugin!second") == Approx(1).epsilon(0.08));
  }
  SECTION("because there are more threads than CPUs") {
    model.cpus = GENERATE(1, 2, 4);
    CAPTURE(model.cpus);
    ProcessScript process{.pid = host};
    for (const char* place : {"plugin!a", "plugin!a", "plugin!a", "plugin!b", "plugin!b", "plugin!c"})
      process.threads.push_back({{runs(place, 800ms)}});
    SimulatedSession session(model, {process});
    session.run(launch());
    check_running_time(session, 0.05);
  }
}

TEST_CASE("threads that come and go are sampled under their own names") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  ProcessScript process{.pid = host, .threads = {{{waits("system!join", 3s)}, 1, 0s, "main"}}};
  for (int index = 0; index < 4; ++index)
    process.threads.push_back({{runs("plugin!work", 500ms)}, 1, index * 550ms, "worker " + std::to_string(index)});
  SimulatedSession session(model, {process});
  session.run(launch());
  check_running_time(session, 0.04);

  const Profile profile = session.profile();
  std::map<std::string, double> by_thread;
  for (const Sample& sample : profile.samples)
    by_thread[profile.threads[sample.thread].name] += to_seconds(sample.duration());
  CHECK(by_thread["[other threads]"] < 0.03);  // what their clocks had gained since they were last read
  by_thread.erase("[other threads]");
  CHECK(by_thread.size() == 4);
  for (const auto& [name, seconds] : by_thread) {
    CHECK_THAT(name, Contains("worker"));
    CHECK(seconds == Approx(0.5).margin(0.035));
  }
}

TEST_CASE("attaching counts only the time from then on") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  SimulatedSession session(model,
                           {{.pid = host, .threads = {{{runs("plugin!before", 2s), runs("plugin!after", forever)}}}}});
  session.machine.scheduler().keep_truth(false);
  session.machine.sleep_until(session.machine.now() + 2s);
  session.machine.scheduler().keep_truth(true);
  session.run(attach_for(1s));
  check_running_time(session, 0.03);
}

TEST_CASE("sleeping threads are never stopped, and are read less often than at every tick") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  constexpr int sleepers = 20;
  SimulatedSession session(model, {{.pid = host, .threads = {sleepers, {{waits("system!sleep", forever)}}}}});
  session.run(attach_for(5s));
  CHECK(session.machine.counts.stops == 0);
  CHECK(session.machine.counts.clock_readings < sleepers * (model.tells_state ? 600 : 150));
  CHECK(session.profile().samples.empty());
}

TEST_CASE("a thread that goes to sleep is left alone: at once where its state is known, and otherwise in seconds") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  SimulatedSession session(model,
                           {{.pid = host, .threads = {{{runs("plugin!work", 1s), waits("system!sleep", 20s)}}}}});
  session.run(launch());
  check_running_time(session, 0.02);
  CHECK(session.machine.counts.stops_of_blocked_threads <= (model.tells_state ? 1 : 2500));
}

TEST_CASE("the time that a thread ran before it was seen to wake is not lost") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  const ThreadScript late{{waits("system!sleep", 5s), runs("plugin!work", 1s), waits("system!sleep", 1s)}};
  SimulatedSession session(model, {{.pid = host, .threads = {late}}});
  session.run(launch());
  check_running_time(session, 0.02);
}

TEST_CASE("with --wall each wait has its own time, and stays out of the running time") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  const ThreadScript thread{{runs("plugin!work", 200ms), waits("system!sleep", 900ms), runs("plugin!work", 200ms),
                             reads_pipe("system!read", 500ms)},
                            2};
  SimulatedSession session(model, {{.pid = host, .threads = {thread}}});
  session.run(launch({.wall = true}));
  const TimeByPlace waiting = session.waiting();
  CHECK(time_at(waiting, "system!sleep") == Approx(1.8).epsilon(0.06));
  CHECK(time_at(waiting, "system!read") == Approx(1.0).epsilon(0.06));
  CHECK(time_at(waiting, "plugin!work") < 0.05);
  CHECK(time_at(session.running(), "plugin!work") == Approx(0.8).epsilon(0.09));
  CHECK(time_at(session.running(), "system!sleep") == 0);
}

TEST_CASE("a long wait is a few samples, and where stacks can be read it stops nothing") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  SimulatedSession session(model, {{.pid = host, .threads = {{{waits("system!sleep", forever)}}}}});
  session.run(attach_for(5s, {.wall = true}));
  CHECK(time_at(session.waiting(), "system!sleep") == Approx(5).epsilon(0.025));
  CHECK(session.profile().samples.size() < 150);
  if (model.system == System::Linux) CHECK(session.machine.counts.stops == 0);
  // The cycles of the first stop make the thread look busy, until its clock has stood still for 50 ms.
  if (model.counts_cycles) CHECK(session.machine.counts.stops <= 50);
}

TEST_CASE("a library that takes another's address gets none of its samples") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  // Each is loaded just before it runs, and the thread sleeps across the change.
  const ProcessScript process{.pid = host,
                              .threads = {{{waits("system!sleep", 10ms), runs("first!old", 300ms),
                                            waits("system!sleep", 100ms), runs("second!new", 300ms)}}},
                              .modules = {{"first", 0x10000000, 5ms, 400ms}, {"second", 0x10000000, 400ms}}};
  SimulatedSession session(model, {process});
  session.run(launch());
  TimeByPlace seen = session.running();
  CHECK(seen.extract("first!old").mapped() == Approx(0.3).margin(0.035));
  CHECK(seen.extract("second!new").mapped() == Approx(0.3).margin(0.035));
  seen.erase("[unknown]");
  CHECK(seen.empty());
}

TEST_CASE("paused time is not charged") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  SimulatedSession session(
      model, {{.pid = host, .threads = {{{runs("plugin!work", forever)}}, {{waits("system!sleep", forever)}}}}});
  session.user = {{1s, ControlRequest::Pause}, {3s, ControlRequest::Resume}, {4s, ' '}, {5s, ControlRequest::Stop}};
  session.on_round = [&] {
    const Nanoseconds time = session.machine.uptime();
    session.machine.scheduler().keep_truth(time < 1s || (time >= 3s && time < 4s));
  };
  session.run(attach_for(forever, {.wall = true}));
  check_running_time(session, 0.04);
  const RecordingTotals totals = session.profile().totals;
  CHECK(to_seconds(totals.paused) == Approx(3).margin(0.03));
  CHECK(to_seconds(totals.cpu_clock->total()) ==
        Approx(total_of(session.machine.scheduler().time_running())).epsilon(0.04));
  CHECK(time_at(session.waiting(), "system!sleep") == Approx(2).epsilon(0.07));
}

TEST_CASE("slow stops lower the rate, with one note, so that a thread keeps four fifths of its time") {
  SimulatedSession session(wine_model(), {{.pid = host, .threads = {six_three_one(100'000)}}});
  session.run(attach_for(3s));
  CHECK(total_of(session.machine.scheduler().time_running()) > 0.79 * 3);
  REQUIRE(session.profile().totals.notes.size() == 1);
  CHECK_THAT(session.profile().totals.notes[0], Contains("the rate is lowered"));
}

TEST_CASE("quick stops keep the rate that was asked for") {
  SystemModel model = GENERATE(linux_model(), windows_model());
  model.timer_lateness = 50us;
  CAPTURE(model.name);
  SimulatedSession session(model, {{.pid = host, .threads = {six_three_one(100'000)}}});
  session.run(attach_for(2s, {.rate_hz = 499}));
  CHECK(session.machine.counts.stops == Approx(998).epsilon(0.02));
  CHECK(session.profile().totals.notes.empty());
}

// The command works in bursts, so that on Linux its thread is active and its children are looked for.
ProcessScript shell() {
  return {.pid = host, .threads = {{{runs("host!poll", 100us), waits("system!wait", 20ms)}, 200}}};
}

ProcessScript child_of_shell() {
  return {.pid = Pid{200}, .name = "child", .threads = {{{runs("child!work", 1s)}}}, .parent = host, .start = 500ms};
}

TEST_CASE("a command's child is counted from its birth, also if it cannot be opened at first") {
  const SystemModel model = any_system();
  ProcessScript child = child_of_shell();
  child.starting_for = GENERATE(0ms, 40ms);
  CAPTURE(model.name, child.starting_for.count());
  SimulatedSession session(model, {shell(), child});
  session.run(launch());
  CHECK(time_at(session.running(), "child!work") == Approx(1).margin(0.03 + to_seconds(child.starting_for)));
  CHECK(time_at(session.running(), "child!work") + time_at(session.running(), "[unseen]") > 0.98);
  for (const std::string& note : session.profile().totals.notes) CHECK_THAT(note, !Contains("child"));
}

TEST_CASE("a child that is never let in is named in a note, however it ends") {
  ProcessScript child = child_of_shell();
  child.is_denied = true;
  child.threads = {{{runs("child!work", GENERATE(as<Nanoseconds>(), 100ms, 3s))}}};
  SimulatedSession session(windows_model(), {shell(), child});
  RecordPlan plan = launch();
  if (GENERATE(false, true)) plan.schedule.duration = 550ms;
  session.run(plan);
  CHECK(session.profile().totals.notes == std::vector<std::string>{"a child is not sampled: access is denied"});
}

}  // namespace
}  // namespace prof::test
