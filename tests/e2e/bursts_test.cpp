// Bursts, short threads and short processes, and the accounting of all their time.

#include <filesystem>
#include <list>
#include <set>
#include <sstream>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

// The built-in programs have the shapes of bursts that matter, and know their own answers.
void check_verification(const Outcome& outcome, const std::set<std::string>& samplers, std::size_t checks) {
  CAPTURE(outcome.err);
  const Json document = Json::parse(outcome.out);
  std::set<std::string> used;
  for (const Json& check : document.at("checks")) {
    CAPTURE(check);
    CHECK(check.at("passed").get<bool>());
    used.insert(check.at("sampler").get<std::string>());
  }
  CHECK(used == samplers);
  CHECK(document.at("checks").size() == checks);
  CHECK(outcome.status == 0);
}

// On a busy host, a virtual CPU that has halted takes milliseconds to wake, which the programs' own clocks would count.
// These loops keep the CPUs from halting, and run only when nothing else wants to.
std::list<Program> keep_cpus_awake() {
  std::list<Program> loops;
  for (unsigned cpu = 0; cpu < std::thread::hardware_concurrency(); ++cpu)
    loops.emplace_back(Arguments{"chrt", "--idle", "0", "sh", "-c", "while kill -0 $PPID; do :; done"});
  return loops;
}

constexpr std::size_t checks_of_a_sampler = 13;
const Arguments verify{"doctor", "--verify", "--format", "json"};

TEST_CASE("doctor --verify passes with both samplers, and counts calls", "[alone]") {
  const std::list<Program> loops = keep_cpus_awake();
  check_verification(Workbench().run_prof(verify), {"perf", "ptrace"}, 2 * checks_of_a_sampler);
}

TEST_CASE("doctor --verify passes for an ordinary user with a stripped prof", "[alone]") {
  need_tools({"strip"});
  const std::list<Program> loops = keep_cpus_awake();
  const Workbench bench;
  const OrdinaryUser user(bench);
  output_of({"strip", "prof"}, bench.path());
  const Outcome outcome =
      run(OrdinaryUser::command(Arguments{"./prof"} + verify + Arguments{"--sampler", "perf"}), bench.path());
  check_verification(outcome, {"perf"}, checks_of_a_sampler);
}

TEST_CASE("doctor --verify passes, on Windows", "[wine]") {
  check_verification(Workbench(Workbench::System::Wine).run_prof(verify), {"suspend"}, checks_of_a_sampler);
}

TEST_CASE("a thread that starts and joins short threads keeps its own samples") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  Arguments words{"./prof", "record", "--", "taskset", "-c", "0", "./host", "load", "./libplugin.so", "clock"};
  for (int round = 0; round < 2000; ++round) words.insert(words.end(), {"rounds", "1"});
  const Outcome outcome = run(OrdinaryUser::command(words + Arguments{"clock", "spawn", "2000", "1"}), bench.path());
  REQUIRE(outcome.status == 0);
  CHECK(bench.report({"--module", "plugin"}).seconds() == bench.about(2 * clock_in(outcome.out), 0.15));
}

TEST_CASE("threads and processes of about a period are sampled where whole CPUs may be") {
  need_root("for events on whole CPUs");
  const Workbench bench;
  Arguments words;
  for (int child = 0; child < 200; ++child)
    words = words + Arguments{"child", "load", bench.plugin(), "parallel", "2", "3", "end"};
  bench.output(Arguments{"record", "--"} + bench.host(words));
  const Report report = bench.report();
  CHECK(report.unseen() < 0.25 * report.seconds());
  for (const Json& row : bench.report({"--group-by", "process"}).json.at("rows"))
    CHECK((row.at("process") == "host" || row.at("process") == "[other processes]"));
}

TEST_CASE("an ordinary user's report of identical short programs says that its shares can be far off") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  Arguments words{"./prof", "record", "--", "./host"};
  for (int child = 0; child < 100; ++child)
    words = words + Arguments{"child", "load", "./libplugin.so", "rounds", "8", "end"};
  output_of(OrdinaryUser::command(words), bench.path());
  CHECK_THAT(bench.output({"report"}), Contains("sampled at the same places") && Contains("sudo"));
}

TEST_CASE("the time of children that are too short for the ptrace sampler is unseen, with its cause") {
  const Workbench bench;
  Arguments words{"load", bench.plugin(), "run", "0.1"};
  for (int child = 0; child < 200; ++child)
    words = words + Arguments{"child", "load", bench.plugin(), "rounds", "3", "end"};
  const Arguments timed{"bash", "-c", R"(TIMEFORMAT='%U %S'; { time "$@"; } 2>&1)", "bash"};
  std::istringstream times(bench.output(Arguments{"record", "--sampler", "ptrace", "--"} + timed + bench.host(words)));
  double user = 0;
  double system = 0;
  times >> user >> system;
  check_accounting(bench.report(), user + system);
  CHECK_THAT(bench.output({"report"}), Contains("child processes too short-lived") && Contains("[unseen]"));
}

void check_swapped_libraries(const Workbench& bench, const Arguments& options) {
  const std::string first = bench.is_wine() ? "Z:" + workload("pe/gnu_alpha.dll") : workload("libalpha.so");
  const std::string second = bench.is_wine() ? bench.plugin() : workload("libdelta.so");
  bench.record({"swap", "300", first, second}, options);
  double named = 0;
  for (const auto& [stack, periods] : bench.folded()) {
    const auto has = [&stack = stack](const char* text) { return stack.find(text) != std::string::npos; };
    CAPTURE(stack);
    CHECK_FALSE(((has("use_first_library") && has("delta::")) || (has("use_second_library") && has("alpha::"))));
    if (has("alpha::") || has("delta::")) named += periods;
  }
  CHECK(named > 20);
}

TEST_CASE("libraries that swap places every millisecond get their own names or none") {
  check_swapped_libraries(Workbench(), {"--sampler", "ptrace"});
}

TEST_CASE("libraries that swap places every millisecond get their own names or none, on Windows", "[wine]") {
  check_swapped_libraries(Workbench(Workbench::System::Wine), {});
}

ON_BOTH_SYSTEMS("a child that is already running is recorded with --children, and otherwise named") {
  Program host(bench.host({"pid", "child", "load", bench.plugin(), "say", "working", "run", "12", "end"}));
  const std::string pid = Workbench::pid_of(host);
  host.wait_for_output("working");
  CHECK_THAT(bench.run_prof({"record", "-p", pid, "-d", "0.5"}).err,
             Contains("--children includes them") && !Contains("next to no"));
  bench.output({"record", "-p", pid, "-d", "0.5", "--children"});
  CHECK(bench.report().has("::six"));
}

TEST_CASE("threads that share one CPU show their time without it as ready, and not as waiting") {
  const Workbench bench;
  bench.output(Arguments{"record", "--wall", "--sampler", GENERATE("perf", "ptrace"), "--", "taskset", "-c", "0"} +
               bench.host({"load", bench.plugin(), "threads", "3", "0.3"}));
  // Each waits while the other two run. Other programs' load can only add to that.
  const Json workers = bench.report({"--thread", "worker"}).json;
  CHECK(workers.at("ready_seconds").get<double>() > 0.85 * 3 * 0.6);
  CHECK(workers.at("waiting_seconds").get<double>() < 0.1 * workers.at("ready_seconds").get<double>());
}

TEST_CASE("a wait in a frame that no cached rule expresses keeps its callers") {
  const Workbench bench;
  const std::string function = GENERATE("wait_in_realigned", "wait_in_rbx");
  CAPTURE(function);
  bench.record({"load", workload("libstacks.so"), "use", function, "rounds", "1"},
               {"--wall", "--sampler", GENERATE("perf", "ptrace")});
  const Arguments waits{"--time", "waiting", "--function", function};
  CHECK(bench.report(waits).seconds() == bench.about(0.4, 0.1));
  CHECK(share_with(bench.folded(waits), ";main;") == 1);
}

TEST_CASE("a program that sheds its events is named as the reason for an empty recording") {
  need_root("to make a program that its user may run but not read");
  const Workbench bench;
  const OrdinaryUser user(bench);
  std::filesystem::permissions(bench / "host", std::filesystem::perms::owner_all | std::filesystem::perms::others_exec);
  const Outcome outcome =
      run(OrdinaryUser::command({"./prof", "record", "--", "./host", "load", "./libplugin.so", "run", "0.3"}),
          bench.path());
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("Nothing was sampled") && Contains("set-user-ID") && !Contains("next to no"));
  CHECK_THAT(bench.run_prof({"report"}).err, Contains("set-user-ID"));
}

TEST_CASE("an ordinary user is told what shows the time of page faults, and that does show it") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  std::filesystem::copy_file(workload("libstacks.so"), bench / "faults.so");
  const auto record = [&](const char* sampler) {
    output_of(OrdinaryUser::command({"./prof", "record", "--sampler", sampler, "--", "./host", "load", "./faults.so",
                                     "use", "in_page_faults", "run", "0.5"}),
              bench.path());
    return bench.report();
  };
  CHECK(record("perf").unseen() + bench.stolen() > 0.25);
  CHECK_THAT(bench.output({"report", "--module", "faults"}), Contains("page faults") && Contains("--sampler ptrace"));
  CHECK(record("ptrace").sum("total_seconds", "in_page_faults") > 0.4);
}

TEST_CASE("a console that takes no more text holds up neither unwinding nor writing") {
  const Workbench bench;
  Program host(bench.host(
      {"copy", bench.plugin(), bench / "libblocked.so", "load", bench / "libblocked.so", "pid", "run", "600"}));
  Workbench::pid_of(host);
  // The pipe is full before prof's first note, and is read only once the file is whole.
  const std::string script = R"(
    mkfifo console && exec 3<>console
    dd if=/dev/zero of=console oflag=nonblock bs=4096 count=4096 2>/dev/null
    "$0" record --module libblocked.so -d 0.5 2>console &
    until "$0" report >report.txt 2>errors.txt && ! grep -q 'has no end' errors.txt; do sleep 0.1; done
    dd if=console of=/dev/null iflag=nonblock bs=4096 2>/dev/null
    wait $!)";
  output_of(Arguments{"timeout", "60", "sh", "-c", script} + bench.prof({}), bench.path());
  CHECK_THAT(read_text(bench / "report.txt"), Contains("::six"));
}

}  // namespace
}  // namespace prof::test
