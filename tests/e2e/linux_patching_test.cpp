// What patching and holding must not do to a Linux process, and what happens where they are forbidden.

#include <csignal>

#include "tests/e2e/counted_plugin.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

Arguments watchful(const std::string& mode) { return {workload("watchful"), mode, workload("libcounted.so")}; }

Arguments recording(const Workbench& bench, const Arguments& command, const Arguments& options = {}) {
  return bench.prof(Arguments{"record", "--time-calls", "counted"} + options + Arguments{"--"} + command);
}

TEST_CASE("a host runs on rightly if prof is killed at any of its calls to ptrace") {
  const Workbench bench;
  const char* mode = GENERATE("spin", "sleep");
  CAPTURE(mode);
  int kills = 0;
  for (bool was_killed = true; was_killed; kills += was_killed ? 1 : 0) {
    CAPTURE(kills);
    std::filesystem::remove(bench / "end");
    Program host(watchful(mode), bench.path());
    const Arguments killer{"strace",
                           "-o",
                           "/dev/null",
                           "-e",
                           "trace=ptrace",
                           "-e",
                           "inject=ptrace:signal=KILL:when=" + std::to_string(kills + 1)};
    const Arguments record{"record", "-d", "0.01", "--time-calls", "counted", "-p", Workbench::pid_of(host)};
    was_killed = run(killer + bench.prof(record), bench.path()).status != 0;
    bench.touch("end");
    REQUIRE(host.wait().status == 0);
    REQUIRE(kills < 1000);
  }
  CHECK(kills > 30);
}

TEST_CASE("forked children are counted from their first instruction, also one that outlives its parent") {
  const Workbench bench;
  const char* sampler = GENERATE("perf", "ptrace");
  CAPTURE(sampler);
  // cat ends only when the last child has.
  output_of(recording(bench, Arguments{"sh", "-c", R"("$@" | cat)", "sh"} + watchful("fork"), {"--sampler", sampler}),
            bench.path());
  const Report report = bench.report({"--view", "calls"});
  check_rounds(report, 200);
  CHECK(report.row("steady").at("calls_complete") == true);
  CHECK(report.row("steady").at("latency_us").at("count") == 200);
}

TEST_CASE("calls from signal handlers are counted, and spoil no other call's timing") {
  const Workbench bench;
  const int signals = std::stoi(output_of(recording(bench, watchful("signals")), bench.path()));
  const Report report = bench.report({"--view", "calls"});
  check_rounds(report, 5000);
  CHECK(calls_to(report, "cheap") == signals);
  CHECK(report.row("steady").at("latency_us").at("count") == 5000);
}

TEST_CASE("a command that has not loaded the module yet is not traced, and its waits are not cut short") {
  const Workbench bench;
  output_of(recording(bench, watchful("wait")), bench.path());
  check_rounds(bench.report({"--view", "calls"}), 1);
  CHECK_THAT(
      output_of(recording(bench, {"sh", "-c", "grep TracerPid /proc/$$/status /proc/self/status"}), bench.path()),
      !Matches(R"([^]*TracerPid:\s*[1-9][^]*)"));
}

TEST_CASE("a command goes on while prof is stopped, and its counts are then marked") {
  const Workbench bench;
  const Arguments words{"say",    "begun", "await", "go",     "load",  counted(bench),
                        "rounds", "5",     "say",   "loaded", "await", "end"};
  Program recorder(recording(bench, bench.host(words)), bench.path());
  recorder.wait_for_output("begun");
  recorder.signal(SIGSTOP);
  bench.touch("go");
  recorder.wait_for_output("loaded");
  recorder.signal(SIGCONT);
  bench.touch("end");
  CHECK(recorder.wait().status == 0);
  const Outcome report = bench.run_prof({"report", "--view", "calls", "--format", "json"});
  CHECK_THAT(report.out, !Contains(R"("calls_complete": true)") && !Contains(R"("calls_complete":true)"));
}

TEST_CASE("signals, waits and job control are as they are alone while a command is held") {
  const Workbench bench;
  const Outcome outcome =
      run(bench.prof({"record", "--time-calls", "sensitive", "--", workload("sensitive")}), bench.path());
  CHECK(outcome.status == 5);
  CHECK(outcome.out == "0 interrupted, 50000 signals, 20 children\n");
}

TEST_CASE("a set-user-ID program keeps its privileges under a held command") {
  need_root("to make a set-user-ID program");
  const Workbench bench;
  const OrdinaryUser user(bench);
  std::filesystem::copy_file("/usr/bin/id", bench / "id");
  std::filesystem::permissions(bench / "id", std::filesystem::perms::set_uid, std::filesystem::perm_options::add);
  const Arguments command{"sh", "-c", "./id -u; ./id -u"};
  const Outcome outcome = run(
      OrdinaryUser::command(Arguments{"./prof", "record", "--count-calls", "plugin", "--"} + command), bench.path());
  CHECK(outcome.out == output_of(OrdinaryUser::command(command), bench.path()));
  CHECK_THAT(outcome.err, Contains("privileges of its own"));
}

TEST_CASE("where seccomp forbids patching, root falls back to uprobes and others keep their samples") {
  need_root("to place uprobes");
  const Workbench bench;
  const OrdinaryUser user(bench);
  std::filesystem::copy_file(workload("deny"), bench / "deny");
  const Arguments host{"./host", "load", "./libplugin.so", "run", "0.6"};
  const Arguments record{"./prof", "record", "--count-calls", "plugin", "--"};
  const bool is_own_filter = GENERATE(true, false);
  const Arguments command =
      is_own_filter ? record + Arguments{"./deny", "perf"} + host : Arguments{"./deny", "ptrace"} + record + host;

  const Outcome refused = run(OrdinaryUser::command(command), bench.path());
  CHECK(refused.status == 0);
  CHECK_THAT(refused.err, Contains("calls are not counted") && Contains("seccomp") && Contains("CAP_BPF"));
  CHECK(bench.report().has("::six"));

  CHECK_THAT(run(command, bench.path()).err, Contains("using uprobes") && Contains("seccomp"));
  CHECK(bench.report({"--view", "calls"}).row("::six").at("calls") > 0);
}

}  // namespace
}  // namespace prof::test
