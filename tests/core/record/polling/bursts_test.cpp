// Code that runs in bursts, on the simulated machine, under every kind of clock.

#include <random>

#include "tests/support/catch.h"
#include "tests/support/simulated_session.h"
#include "tests/support/tolerance.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr Pid host{100};

SystemModel any_system() {
  return GENERATE(linux_model(), windows_model(), windows_model(true, false), windows_model(false, true),
                  windows_model(false, false), wine_model());
}

// The total is right, no place has more than its share, and what one lacks is shown as unseen. Returns the unseen
// share.
double check_accounts(SimulatedSession& session) {
  const Profile profile = session.profile();
  TimeByPlace seen = session.machine.time_by_place(profile, running_time);
  TimeByPlace truth = session.machine.scheduler().time_running();
  const double all = total_of(truth);
  const double all_seen = total_of(seen);
  const double unseen = seen["[unseen]"];
  seen.erase("[unseen]");
  const auto samples = static_cast<double>(std::ranges::count(profile.samples, running_time, &Sample::metric));
  CAPTURE(all, all_seen, unseen, samples);

  // Without cycles to take it from, a stop's cost is CPU time like any other.
  const SystemModel& model = session.machine.model();
  const double of_stops = model.cpu_clock == SystemModel::CpuClock::RoundedDown
                              ? session.machine.counts.stops * to_seconds(model.cpu_per_stop)
                              : 0;
  // With no clock that can be trusted, the total is itself only an estimate from the samples.
  const bool has_clock = model.counts_cycles || model.cpu_clock != SystemModel::CpuClock::ChargedAtSteps;
  CHECK(all_seen == Approx(all + of_stops)
                        .epsilon(has_clock ? 0.05 : std::max(0.05, 2 / std::sqrt(samples)))
                        .margin(3 * to_seconds(model.clock_step)));

  for (const auto& [place, seconds] : seen) truth[place];
  for (const auto& [place, seconds] : truth) {
    CAPTURE(place);
    const double tolerance = std::max(0.05, share_tolerance(seconds / all, samples) / 2);
    CHECK(seen[place] / all_seen <= seconds / all + tolerance);
    CHECK((seen[place] + unseen) / all >= seconds / all - tolerance);
  }
  return std::max(unseen - of_stops, 0.0) / all;
}

double record_and_check(const SystemModel& model, std::vector<ThreadScript> threads) {
  SimulatedSession session(model, {{.pid = host, .threads = std::move(threads)}});
  session.run({.command = {"host"}});
  return check_accounts(session);
}

TEST_CASE("two equal functions share each burst equally, whatever its length and the gap before it") {
  const SystemModel model = any_system();
  const auto [burst, gap, rounds] = GENERATE(table<Nanoseconds, Nanoseconds, int>({{300us, 1100us, 4000},
                                                                                   {300us, 13ms, 1500},
                                                                                   {2400us, 6700us, 1000},
                                                                                   {5ms, 41ms, 300},
                                                                                   {24ms, 150ms, 50},
                                                                                   {40ms, 1ms, 50},
                                                                                   {40ms, 5s, 8}}));
  CAPTURE(model.name, burst.count(), gap.count());
  const double unseen = record_and_check(
      model,
      {{{runs("plugin!first", burst / 2), runs("plugin!second", burst / 2), waits("system!sleep", gap)}, rounds}});
  CHECK(unseen < (burst < 1ms ? 0.35 : 0.1));
}

TEST_CASE("the first function of a burst keeps its time, though prof is held up whenever the thread runs") {
  SystemModel model = GENERATE(wine_model(), windows_model());
  model.longest_hold_up = 8ms;
  const bool samples_waits = GENERATE(false, true);
  CAPTURE(model.name, samples_waits);
  const ThreadScript thread{{runs("plugin!first", 11ms), runs("plugin!second", 11ms), waits("system!sleep", 50ms)},
                            400};
  SimulatedSession session(model, {{.pid = host, .threads = {thread}}});
  session.run({.command = {"host"}, .sampler = {.wall = samples_waits}});
  const TimeByPlace seen = session.running();
  const double both = seen.at("plugin!first") + seen.at("plugin!second");
  CHECK(seen.at("plugin!first") / both == Approx(0.5).margin(0.04));
  CHECK(both == Approx(8.8).epsilon(0.1));
  if (samples_waits) CHECK(session.waiting().at("system!sleep") == Approx(20).epsilon(0.1));
}

TEST_CASE("what a thread uses while prof is held up is counted once") {
  SystemModel model = GENERATE(wine_model(), windows_model());
  model.longest_hold_up = 40ms;
  model.cpus = 1;
  CAPTURE(model.name);
  const ThreadScript thread{{runs("plugin!work", 1s), waits("system!sleep", 200ms)}};
  record_and_check(model, {thread, thread});
}

TEST_CASE("what a busy thread uses between the attach and its first look is counted once") {
  SystemModel model = wine_model();
  model.longest_hold_up = GENERATE(range(30, 100, 10)) * 1ms;
  CAPTURE(model.longest_hold_up.count());
  SimulatedSession session(model, {{.pid = host, .threads = {{{runs("plugin!work", forever)}}}}});
  session.user = {{500ms, ControlRequest::Stop}};
  session.run({.pids = {host}});
  const double clock = to_seconds(session.profile().totals.cpu_clock->total());
  CHECK(total_of(session.running()) < clock + to_seconds(model.clock_step) / 2);
}

TEST_CASE("a process that takes its clock with it, long after that was read, leaves a caveat") {
  SystemModel model = GENERATE(wine_model(), windows_model());
  model.longest_hold_up = GENERATE(0s, 4s);
  CAPTURE(model.name, model.longest_hold_up.count());
  SimulatedSession session(model, {{.pid = host, .threads = {{{waits("system!sleep", 1s), runs("plugin!work", 1s)}}}}});
  session.run({.command = {"host"}});
  const bool is_doubted = std::ranges::any_of(session.profile().totals.caveats, [](const std::string& caveat) {
    return caveat.find("its CPU clock went with it") != std::string::npos;
  });
  CHECK(is_doubted == (model.name == "Wine" && model.longest_hold_up > 0s));
  if (!is_doubted) CHECK(total_of(session.running()) == Approx(1).epsilon(0.05));
}

TEST_CASE("a short burst that is mostly missed does not lose its time to a long one") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  record_and_check(model, {{{runs("plugin!short", 400us), waits("system!sleep", 23ms), runs("plugin!long", 1600us),
                             waits("system!sleep", 29ms)},
                            500}});
}

TEST_CASE("a thread that keeps time with the clock interrupt has its time, at every phase") {
  const SystemModel model = any_system();
  const int eighths = GENERATE(range(0, 8));
  const Nanoseconds work = model.clock_step / 5;
  CAPTURE(model.name, eighths);
  const ThreadScript locked{{waits_for_tick("system!sleep", model.clock_step * eighths / 8 + 1us),
                             runs("plugin!mix", work * 3 / 4), runs("plugin!meter", work / 4)},
                            500};
  CHECK(record_and_check(model, {locked}) < 0.1);
}

TEST_CASE("such a thread is also found after an attach, though its clock never moves") {
  const SystemModel model = GENERATE(windows_model(), windows_model(false, true), windows_model(false, false));
  CAPTURE(model.name);
  SimulatedSession session(
      model, {{.pid = host, .threads = {{{waits_for_tick("system!sleep", 1us), runs("plugin!mix", 3ms)}, 1000}}}});
  session.run({.pids = {host}});
  CHECK(session.running().at("plugin!mix") == Approx(3).epsilon(0.05));
}

TEST_CASE("a blocked read gets no CPU time, and a busy system call keeps its own") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  ThreadScript thread{{runs("plugin!work", 2ms), reads_pipe("system!read", 8300us)}, 600};
  if (GENERATE(false, true))
    thread = {{runs("plugin!work", 20ms), reads_pipe("system!read", 83ms), in_kernel("system!copy", 30ms),
               runs("plugin!work", 1ms)},
              60};
  CAPTURE(thread.steps.size());
  CHECK(record_and_check(model, {thread}) < 0.15);
}

TEST_CASE("threads of 20 ms are sampled or shown as unseen, one after another or all at once") {
  const SystemModel model = any_system();
  const Nanoseconds spacing = GENERATE(as<Nanoseconds>(), 0ms, 23ms);
  CAPTURE(model.name, spacing.count());
  std::vector<ThreadScript> threads{{{waits("system!join", 1500ms)}}};
  for (int index = 0; index < 50; ++index) threads.push_back({{runs("plugin!job", 20ms)}, 1, 10ms + index * spacing});
  SimulatedSession session(model, {{.pid = host, .threads = threads}});
  session.run({.command = {"host"}});
  // Where Windows' ticks are the only clock, a thread's first moments are as uncertain as some fifty samples.
  const bool is_by_ticks = !model.counts_cycles && model.cpu_clock == SystemModel::CpuClock::ChargedAtSteps;
  if (is_by_ticks) {
    CHECK(total_of(session.running()) == Approx(1).epsilon(0.15));
  } else {
    check_accounts(session);
  }
}

TEST_CASE("a child's last long system call is counted once, though its clock goes with it") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  const ProcessScript shell{.pid = host, .threads = {{{runs("host!poll", 100us), waits("system!wait", 20ms)}, 100}}};
  const ProcessScript child{
      .pid = Pid{200},
      .name = "child",
      .threads = {{{runs("child!work", 300ms), in_kernel("system!write", 700ms), runs("child!work", 2ms)}}},
      .parent = host,
      .start = 100ms};
  SimulatedSession session(model, {shell, child});
  session.run({.command = {"host"}});
  check_accounts(session);
}

TEST_CASE("with more runnable threads than CPUs, bursts keep their shares") {
  SystemModel model = any_system();
  model.cpus = GENERATE(1, 2);
  CAPTURE(model.name, model.cpus);
  record_and_check(model, {{{runs("plugin!a", 1500ms)}},
                           {{runs("plugin!b", 700ms)}},
                           {{runs("plugin!c", 4ms), waits("system!sleep", 7ms)}, 200},
                           {{runs("plugin!d", 1ms), reads_pipe("system!read", 5ms)}, 400}});
}

TEST_CASE("a thread that waits long for a CPU holds up neither the others' samples nor Ctrl-C") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  SimulatedSession session(model, {{.pid = host,
                                    .threads = {{{runs("plugin!starved", 100ms), is_ready("plugin!starved", forever)}},
                                                {{runs("plugin!work", forever)}}}}});
  session.user = {{2s, ControlRequest::Stop}};
  session.run({.pids = {host}});
  CHECK(to_seconds(session.machine.uptime()) < 2.05);
  CHECK(check_accounts(session) < 0.05);
}

TEST_CASE("a first stop that takes seconds does not slow the sampling after it") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  CHECK(record_and_check(model, {{{is_ready("host!start", 2s), runs("plugin!work", 1s)}}}) < 0.05);
}

TEST_CASE("a bursty thread among 200 sleepers keeps its shares, and the sleepers cost little") {
  const SystemModel model = GENERATE(linux_model(), windows_model(), wine_model());
  CAPTURE(model.name);
  std::vector<ThreadScript> threads(200, {{waits("system!sleep", forever)}});
  threads.push_back({{runs("plugin!first", 12ms), runs("plugin!second", 12ms), waits("system!sleep", 150ms)}, 1000});
  SimulatedSession session(model, {{.pid = host, .threads = threads}});
  session.run({.pids = {host}, .schedule = {.duration = 2s}});
  CHECK(check_accounts(session) < 0.15);
  CHECK(to_seconds(session.machine.counts.clock_readings * model.reading_cost) < 0.15 * 2);
}

TEST_CASE("one of 200 sleepers that wakes is soon found, though they are read slowly until then") {
  const SystemModel model = GENERATE(linux_model(), windows_model(), wine_model());
  CAPTURE(model.name);
  std::vector<ThreadScript> threads(200, {{waits("system!sleep", forever)}});
  threads[150] = {{waits("system!sleep", 1500ms), runs("plugin!work", forever)}};
  SimulatedSession session(model, {{.pid = host, .threads = threads}});
  std::optional<double> quiet_cost;
  session.on_round = [&] {
    if (!quiet_cost && session.machine.uptime() > 1400ms)
      quiet_cost = to_seconds(session.machine.counts.clock_readings * model.reading_cost);
  };
  session.run({.pids = {host}, .schedule = {.duration = 2500ms}});
  CHECK(check_accounts(session) < 0.2);
  CHECK(quiet_cost.value() < 0.05 * 1.4);
}

TEST_CASE("a long wait that follows a short wake-up has its own stack") {
  const SystemModel model = any_system();
  CAPTURE(model.name);
  const ThreadScript thread{{waits("system!first", 1s), runs("plugin!work", 40us), reads_pipe("system!second", 3s),
                             runs("plugin!work", 40us)},
                            2};
  SimulatedSession session(model, {{.pid = host, .threads = {thread}}});
  session.run({.command = {"host"}, .sampler = {.wall = true}});
  CHECK(session.waiting().at("system!first") == Approx(2).margin(0.15));
  CHECK(session.waiting().at("system!second") == Approx(6).margin(0.15));
}

TEST_CASE("a long wait that begins just as its library is loaded has that library's name") {
  const SystemModel model = any_system();
  const Nanoseconds load = 500ms + GENERATE(range(0, 4)) * 1100us;
  CAPTURE(model.name, load.count());
  SimulatedSession session(model, {{.pid = host,
                                    .threads = {{{runs("host!main", load), waits("plugin!wait", 1s)}}},
                                    .modules = {{"plugin", 0x10000000, load}}}});
  session.run({.command = {"host"}, .sampler = {.wall = true}});
  CHECK(session.waiting()["plugin!wait"] > 0.9);
}

TEST_CASE("time without a CPU is ready time, where the system tells, and is no wait") {
  const SystemModel model = GENERATE(linux_model(), windows_model());
  CAPTURE(model.name);
  const ThreadScript thread{{runs("plugin!work", 50ms), is_ready("plugin!work", 100ms), runs("plugin!work", 50ms),
                             waits("system!sleep", 30ms)},
                            10};
  SimulatedSession session(model, {{.pid = host, .threads = {thread}}});
  session.run({.command = {"host"}, .sampler = {.wall = true}});
  Nanoseconds ready{};
  for (const ReadyTime& time : session.profile().ready_times) ready += time.length;
  CHECK(to_seconds(ready) == Approx(1).epsilon(0.05));
  CHECK(total_of(session.waiting()) == Approx(0.3).epsilon(0.1));
}

TEST_CASE("two libraries that swap faster than they can be listed are never taken for each other") {
  const SystemModel model = any_system();
  const Nanoseconds turn = GENERATE(as<Nanoseconds>(), 700us, 2ms, 9ms);
  CAPTURE(model.name, turn.count());
  // It sleeps in each, so that stops do not put it out of step with the loads.
  ProcessScript process{.pid = host, .threads = {{{waits("first!old", turn), waits("second!new", turn)}, 100}}};
  for (int index = 0; index < 200; ++index)
    process.modules.push_back({index % 2 == 0 ? "first" : "second", 0x10000000, index * turn, (index + 1) * turn});
  SimulatedSession session(model, {process});
  session.run({.command = {"host"}, .sampler = {.wall = true}});
  for (const auto& [place, seconds] : session.waiting()) CHECK((place != "first!new" && place != "second!old"));
}

TEST_CASE("random scripts keep their accounts") {
  SystemModel model = any_system();
  const int seed = GENERATE(range(0, 12));
  std::mt19937 random(seed);
  // Evenly spread over the orders of magnitude.
  const auto between = [&](Nanoseconds least, Nanoseconds most) {
    const double factor = std::pow(to_seconds(most) / to_seconds(least), static_cast<double>(random() % 1000) / 1000);
    return std::chrono::duration_cast<Nanoseconds>(least * factor);
  };
  model.cpus = 1 + static_cast<int>(random() % 3);
  std::vector<ThreadScript> threads(1 + random() % 4);
  for (ThreadScript& thread : threads) {
    Nanoseconds length{};
    for (std::uint64_t bursts = 1 + random() % 3; bursts > 0; --bursts) {
      const std::string function = "plugin!f" + std::to_string(random() % 5);
      if (random() % 4 == 0) thread.steps.push_back(in_kernel("system!copy", between(300us, 10ms)));
      thread.steps.push_back(runs(function, between(300us, 40ms)));
      const Nanoseconds gap = between(1ms, 300ms);
      thread.steps.push_back(random() % 2 == 0 ? waits("system!sleep", gap) : reads_pipe("system!read", gap));
    }
    Nanoseconds work{};
    for (const Step& step : thread.steps) {
      length += step.length;
      if (step.needs_cpu()) work += step.length;
    }
    thread.rounds = static_cast<int>(std::clamp(300ms / work, 6s / length, 60s / length));
  }
  CAPTURE(model.name, seed);
  record_and_check(model, threads);
}

}  // namespace
}  // namespace prof::test
