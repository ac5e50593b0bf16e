// Finding the target, pausing, the whole machine, and waiting.

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "platform/linux/descriptor.h"
#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// A name that no other test's processes have.
std::string unique_name(const Workbench& bench) { return "u" + bench.path().substr(bench.path().size() - 7); }

// Each end of a spell of work can be off by a sample. That matters under Wine on a busy machine, where stops are so
// slow that prof lowers its rate to a few samples a second.
void check_plugin_seconds(const Workbench& bench, double expected, int spells, double least_tolerance) {
  const Report report = bench.report({"--module", bench.plugin_name()});
  REQUIRE(report.samples() > 0);
  const double tolerance = std::max(least_tolerance, 2 * spells / report.samples());
  CHECK(report.seconds() == report.about(expected, tolerance));
}

ON_BOTH_SYSTEMS("record --module waits for hosts that load it later, and goes on across restarts") {
  const std::string name = unique_name(bench);
  Program recorder(bench.prof({"record", "--module", name}), bench.path());
  recorder.wait_for_output("waiting for");
  double busy = 0;
  for (int start = 0; start < 2; ++start) {
    busy += clock_in(
        output_of(bench.host({"copy", bench.plugin(), name + ".dll", "sleep", "0.4", "load", "./" + name + ".dll",
                              "clock", "run", "1.5", "clock", "unload", "load", bench.plugin(), "run", "0.3"}),
                  bench.path()));
  }
  bench.output({"control", "stop"});
  const Report report = bench.report({"--module", name});
  CHECK(recorder.wait().status == 0);
  CHECK_THAT(recorder.err(), Contains("attached to host"));
  CHECK(report.seconds() + report.unseen() > busy - 2 * 0.3);
  check_split(report, 0.05);
  check_plugin_seconds(bench, 0.6, 2, 0.25);
}

ON_BOTH_SYSTEMS("record --name and ps find a running program, and -d counts from the attach") {
  const std::string name = unique_name(bench);
  std::filesystem::copy_file(bench.host_for_prof({}).front().substr(bench.is_wine() ? 2 : 0), bench / (name + ".exe"));
  std::filesystem::copy_file(bench.plugin().substr(bench.is_wine() ? 2 : 0), bench / (name + "p.dll"));
  Program recorder(bench.prof({"record", "--name", name, "-d", "1"}), bench.path());
  recorder.wait_for_output("waiting for");
  std::this_thread::sleep_for(1200ms);
  Program host((bench.is_wine() ? Arguments{"wine"} : Arguments{}) +
                   Arguments{bench / (name + ".exe"), "load", "./" + name + "p.dll", "pid", "run", "600"},
               bench.path());
  const std::string pid = Workbench::pid_of(host);
  CHECK(recorder.wait().status == 0);
  CHECK(bench.report({"--process", name}).has("::six"));

  const Json listed = Json::parse(bench.output({"ps", "--module", name + "p", "--format", "json"})).at("processes");
  REQUIRE(listed.size() == 1);
  CHECK(listed[0].at("pid").dump() == pid);
  CHECK_THAT(bench.output({"ps"}), Contains(name));
}

ON_BOTH_SYSTEMS("a name that never appears lists the nearest, and leaves the earlier recording alone") {
  write_text(bench / "prof.data", "earlier");
  Program recorder(bench.prof({"record", "--module", bench.is_wine() ? "ntdlll.dll" : "libcc.so.6"}), bench.path());
  recorder.wait_for_output("waiting for");
  recorder.signal(SIGINT);
  const Outcome outcome = recorder.wait();
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains(bench.is_wine() ? "were: ntdll.dll" : "were: libc.so.6"));
  CHECK(read_text(bench / "prof.data") == "earlier");
  CHECK(bench.run_prof({"record", "-a", "-p", "1"}).status == 2);
}

ON_BOTH_SYSTEMS("paused time is not charged") {
  const auto phase = [&](const char* name, const char* seconds) {
    return Arguments{"await", name, "run", seconds, "say", std::string("after-") + name};
  };
  const Arguments words = Arguments{"load", bench.plugin()} + phase("a", "0.4") + phase("b", "0.8") + phase("c", "0.4");
  Program recorder(bench.prof(Arguments{"record", "--paused", "--"} + bench.host_for_prof(words)), bench.path());
  bench.await_recording();
  for (const auto& [action, name] : {std::pair("pause", "a"), {"resume", "b"}, {"pause", "c"}}) {
    bench.output({"control", action});
    bench.touch(name);
    recorder.wait_for_output(std::string("after-") + name);
  }
  CHECK(recorder.wait().status == 0);
  check_plugin_seconds(bench, 0.8, 1, 0.15);
  CHECK_THAT(bench.run_prof({"control", "stop"}).err, Contains("no prof is recording"));

  bench.record({"load", bench.plugin(), "run", "0.1", "sleep", "2", "run", "0.4"}, {"--delay", "1.5"});
  check_plugin_seconds(bench, 0.4, 1, 0.15);
}

ON_BOTH_SYSTEMS("record -a and several IDs separate two users of one library") {
  Program first(bench.host({"load", bench.plugin(), "pid", "run", "600"}));
  Program second(bench.host({"load", bench.plugin(), "pid", "run", "600"}));
  const Arguments pids{Workbench::pid_of(first), Workbench::pid_of(second)};
  for (const Arguments& target : {Arguments{"-a"}, Arguments{"-p", pids[0] + ',' + pids[1]}}) {
    bench.output(Arguments{"record", "-d", "2"} + target);
    for (const std::string& pid : pids) {
      const Report report = bench.report({"--module", bench.plugin_name(), "--process", pid});
      CHECK(report.has("::six"));
      CHECK(report.seconds() < 2.2 + report.stolen);
    }
  }
}

ON_BOTH_SYSTEMS("with --wall a sleep shows as waiting, and without it does not") {
  const Arguments words{"load", bench.plugin(), "run", "0.3", "sleep", "2"};
  bench.record(words, {"--wall"});
  const Report report = bench.report();
  const double asleep =
      report.row(bench.is_wine() ? "NtWaitForMultipleObjects" : "clock_nanosleep").at("total_waiting_seconds");
  // Under Wine a sleeping thread runs for each of prof's stops, and that part of the sleep is unseen CPU time.
  const double taken_by_stops = bench.is_wine() ? report.unseen() : 0;
  CHECK(asleep < 2.1 + report.stolen);
  CHECK(asleep + taken_by_stops > 1.9);
  CHECK(report.sum("total_waiting_seconds", "plugin_round") < 0.05);
  CHECK(report.sum("total_seconds", "plugin_round") == report.about(0.3, 0.25));
  CHECK(share_with(bench.folded({"--time", "waiting"}), "[truncated]") < 0.02);
  CHECK_THAT(bench.run_prof({"export", "--format", "folded"}).err, Contains("uses running time"));
  bench.record(words);
  CHECK_FALSE(bench.report().json.contains("waiting_seconds"));
}

TEST_CASE("an ordinary user sees a sleep under the function that slept, with a whole stack") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  std::filesystem::copy_file(workload(GENERATE("libstacks.so", "libstacks_O0.so")), bench / "sleeper.so");
  output_of(OrdinaryUser::command(
                {"./prof", "record", "--wall", "--", "./host", "load", "./sleeper.so", "use", "asleep", "rounds", "1"}),
            bench.path());
  CHECK(bench.report({"--module", "sleeper"}).row("nap").at("self_waiting_seconds").get<double>() ==
        bench.about(2, 0.05));
  const auto stacks = bench.folded({"--time", "waiting", "--function", "nap"});
  CHECK(share_with(stacks, ";asleep;nap;") == 1);
  CHECK(share_with(stacks, "[truncated]") == 0);
}

Arguments copy_in_kernel() { return {"dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=20000"}; }

TEST_CASE("an ordinary user is told how much of the kernel's time is missing") {
  if (std::stoi(read_text("/proc/sys/kernel/perf_event_paranoid")) < 2)
    skip("kernel.perf_event_paranoid is below 2, so every user may sample the kernel");
  const Workbench bench;
  const OrdinaryUser user(bench);
  output_of(OrdinaryUser::command(Arguments{"./prof", "record", "--"} + copy_in_kernel()), bench.path());
  const Outcome report = bench.run_prof({"report"});
  CHECK_THAT(report.out + report.err, Contains("is unseen") && Contains("--sampler ptrace"));
}

TEST_CASE("the kernel's time is named under its caller") {
  need_root("to sample the kernel and read its names");
  const Workbench bench;
  Program recorder(bench.prof({"record", "-a", "-o", "all.data"}), bench.path());
  bench.await_recording("all.data");
  output_of(copy_in_kernel());
  bench.output({"control", "stop", "all.data"});
  const Report report = bench.report({"all.data", "--module", "vmlinux", "--process", "dd"});
  CHECK(report.row("vfs_read").at("total_seconds").get<double>() > 0.7 * report.seconds());
  CHECK(share_with(bench.folded({"all.data", "--process", "dd", "--function", "vfs_read"}), "__libc_start_main") >
        0.95);
}

TEST_CASE("an ordinary user can control their own recording") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  Program recorder(OrdinaryUser::command({"./prof", "record", "--", "./host", "await", "end"}), bench.path());
  bench.await_recording();
  CHECK(run(OrdinaryUser::command({"./prof", "control", "pause"}), bench.path()).status == 0);
  bench.touch("end");
  CHECK(recorder.wait().status == 0);
}

TEST_CASE("an ordinary user cannot control another user's recording") {
  need_root("to run processes as two users");
  const Workbench bench;
  const OrdinaryUser user(bench);
  Program recorder(bench.prof({"record", "--", "./host", "await", "end"}), bench.path());
  bench.await_recording();
  const Outcome outcome = run(OrdinaryUser::command({"./prof", "control", "pause"}), bench.path());
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("another user"));
  bench.touch("end");
  CHECK(recorder.wait().status == 0);
}

int count_opens(const std::string& path, const std::function<void()>& action) {
  const platform::Descriptor watcher(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  // Equal events in a row are merged, so the closes between them are asked for too.
  REQUIRE(inotify_add_watch(watcher.get(), path.c_str(), IN_OPEN | IN_ACCESS | IN_CLOSE) >= 0);
  action();
  int opens = 0;
  for (inotify_event event{}; read(watcher.get(), &event, sizeof event) > 0;) opens += event.mask == IN_OPEN ? 1 : 0;
  return opens;
}

TEST_CASE("1,000 threads and 500 short processes are recorded under the default limit on open files") {
  const Workbench bench;
  const Arguments limit{"prlimit", "--nofile=1024:"};
  Program host(bench.host({"load", bench.plugin(), "sleepers", "1000", "pid", "run", "600"}));
  output_of(limit + bench.prof({"record", "--wall", "-d", "2", "-p", Workbench::pid_of(host)}), bench.path());
  // Unseen time that no thread's clock accounts for has a row too, with no thread's ID.
  const Json rows = bench.report({"--group-by", "thread"}).json.at("rows");
  CHECK(std::ranges::count_if(rows, [](const Json& row) { return row.at("tid") != 0; }) == 1001);
  host.signal(SIGKILL);

  std::filesystem::copy(bench.plugin(), bench / "libplugin.so");
  const Arguments loop{"sh", "-c", R"(for n in $(seq 500); do "$0" load ./libplugin.so rounds 10; done)",
                       workload("host")};
  const int opens = count_opens(bench / "libplugin.so",
                                [&] { output_of(limit + bench.prof(Arguments{"record", "--"} + loop), bench.path()); });
  CHECK(opens > 450);
  CHECK(opens < 500 + 20);  // so prof read it once, and not for each process
  CHECK(bench.report({"--module", "plugin", "--group-by", "process"}).json.at("rows").size() > 450);
  CHECK(bench.report({"--module", "plugin", "--group-by", "module"}).json.at("rows").size() == 1);
}

}  // namespace
}  // namespace prof::test
