#include <algorithm>
#include <csignal>
#include <thread>

#include "tests/e2e/counted_plugin.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

IN_EVERY_HOST("counts are exact with threads, recursion, exceptions and a plugin that is loaded again") {
  const Arguments probes = each_kind_of_probe(bench);
  Program bystander(bench.host({"load", counted(bench), "pid", "bursts", "100000"}));
  Workbench::pid_of(bystander);
  for (const char* dll : {"counted_mingw.dll", "counted_msvc.dll"}) {
    const std::string library = counted(bench, dll);
    bench.record({"sleep", "0.2", "load", library, "parallel", "4", "200", "unload", "load", library, "rounds", "100"},
                 Arguments{"--count-calls", "*counted*"} + probes);
    const Report report = bench.report({"--view", "calls"});
    check_rounds(report, 900);
    CHECK(report.json.at("counted_from_first_call") == true);
    if (library.find("msvc") == std::string::npos) CHECK(calls_to(report, "thrower") == 900);
    CHECK_FALSE(report.has(".cold"));
  }
  CHECK_THAT(bench.output({"report", "--view", "gprof"}), Contains(" 13500 "));
  CHECK_THAT(bench.output({"report", "--view", "calls", "--to", "100"}), Contains("left blank") && !Contains("13500"));
}

IN_EVERY_HOST("an attached host is counted for a stated interval, and then has its own code back") {
  const Arguments probes = each_kind_of_probe(bench);
  Program host(bench.host({"load", counted(bench), "pid", "await", "go", "rounds", "300", "say", "counted", "threads",
                           "2", "600"}),
               bench.path());
  const std::string pid = Workbench::pid_of(host);
  const PluginCode code(bench, host);
  Program recorder(bench.prof(Arguments{"record", "-p", pid, "--count-calls", "*counted*"} + probes), bench.path());
  bench.await_recording();
  code.await_probes();
  std::this_thread::sleep_for(500ms);  // the first has been placed, but perhaps not the last
  bench.touch("go");
  host.wait_for_output("counted");
  bench.output({"control", "stop"});
  const Report report = bench.report({"--view", "calls"});
  CHECK(calls_to(report, "plugin_round") >= 300);
  CHECK(report.json.at("counted_from_first_call") == false);
  CHECK(report.json.at("counted_intervals").size() == 1);
  CHECK(recorder.wait().status == 0);
  CHECK_FALSE(code.has_probes());
}

ON_BOTH_SYSTEMS("a host runs on if prof is killed while its threads are passing through probes") {
  Program host(bench.host({"load", counted(bench), "pid", "await", "go", "rounds", "300", "say", "begun", "threads",
                           "2", "1.5", "say", "survived"}),
               bench.path());
  const std::string pid = Workbench::pid_of(host);
  const PluginCode code(bench, host);
  Program recorder(bench.prof({"record", "-p", pid, "--count-calls", "*counted*"}), bench.path());
  code.await_probes();
  bench.touch("go");
  host.wait_for_output("begun");
  std::this_thread::sleep_for(200ms);

  REQUIRE(code.has_probes());
  recorder.signal(SIGKILL);
  REQUIRE_THAT(host.out(), !Contains("survived"));
  CHECK(recorder.wait().status == 128 + SIGKILL);
  CHECK(host.wait().status == 0);
  CHECK_THAT(host.out(), Contains("survived"));
}

ON_BOTH_SYSTEMS("a host runs on if prof is killed at any stage of attaching to count its calls") {
  Program host(bench.host({"load", counted(bench), "pid", "threads", "2", "1.5", "say", "survived"}), bench.path());
  const std::string pid = Workbench::pid_of(host);
  for (int wait = 200; host.is_running(); wait += 130) {
    const Program doomed(bench.prof({"record", "-p", pid, "--count-calls", "*counted*"}), bench.path());
    std::this_thread::sleep_for(std::chrono::milliseconds(wait));
  }
  CHECK(host.wait().status == 0);
  CHECK_THAT(host.out(), Contains("survived"));
}

ON_BOTH_SYSTEMS("when there is nothing to count, prof says why and keeps the samples") {
  const Arguments words{"load", bench.plugin(), "run", "0.2"};
  CHECK_THAT(bench.record(words, {"--count-calls", "absent"}).err, Contains("no sampled process had absent"));
  CHECK_THAT(bench.record(words, {"--count-calls", bench.plugin_name(), "--function", "zz*"}).err,
             Contains("matches zz*"));
  CHECK(bench.report().has("::six"));
  if (bench.is_wine())
    CHECK_THAT(bench.run_prof({"record", "--time-calls", "x", "--probes", "uprobe", "-p", "4"}).err,
               Contains("no uprobes"));
}

TEST_CASE("without the privilege for the uprobes that were asked for, the command is not started") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  const Outcome outcome = run(OrdinaryUser::command({"./prof", "record", "--count-calls", "plugin", "--probes",
                                                     "uprobe", "--", "./host", "say", "ran"}),
                              bench.path());
  CHECK(outcome.status == 125);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, Contains("CAP_BPF and CAP_PERFMON"));
}

IN_EVERY_HOST("timed calls are those that returned, and each caller has its own count") {
  need_tools({"gprof"});
  bench.record({"load", counted(bench), "parallel", "2", "4000"}, {"--time-calls", "*counted*"});
  const Report report = bench.report({"--view", "calls"});
  check_rounds(report, 8000);
  CHECK(report.row("thrower").at("latency_us").at("count") == 6000);
  CHECK(report.row("steady").at("latency_us").at("count") == 8000);
  CHECK(report.row("steady").at("latency_us").at("p50") > report.row("leaf").at("latency_us").at("p50"));

  bench.output({"export", "--format", "gmon", "--module", "*counted*", "-o", "gmon.out"});
  const std::string binary = bench.own_workload(bench.is_wine() ? "pe/counted_mingw.dll" : "libcounted.so");
  CHECK_THAT(output_of({"gprof", "-b", "-q", binary, "gmon.out"}, bench.path()), Contains("8000+112000"));
}

TEST_CASE("uprobes time the same calls, and their cost is shown apart") {
  need_tools({"gprof"});
  need_root("to place uprobes");
  const Workbench bench;
  const Outcome outcome = bench.record({"load", counted(bench), "parallel", "2", "4000"},
                                       {"--time-calls", "counted", "--probes", "uprobe"});
  CHECK_THAT(outcome.err, Contains("--exclude-function fibonacci"));
  const Report report = bench.report({"--view", "calls"});
  check_rounds(report, 8000);
  CHECK(report.row("thrower").at("latency_us").at("count") == 6000);
  for (const char* function : {"catcher", "fibonacci", "plugin_round"}) {
    CAPTURE(function);
    CHECK(report.row(function).at("latency_us").is_null());
    CHECK_THAT(report.row(function).at("not_timed").get<std::string>(), Contains("cost too much"));
  }
  CHECK(report.row("steady").at("latency_us").at("p50") > report.row("leaf").at("latency_us").at("p50"));
  CHECK(bench.report().sum("self_seconds", "[probes]") > 30 * report.sum("total_seconds", "fibonacci"));
  CHECK_THAT(bench.output({"report", "--view", "calls"}), Contains("####"));

  bench.output({"export", "--format", "gmon", "--module", "counted", "-o", "gmon.out"});
  CHECK_THAT(output_of({"gprof", "-b", "-q", counted(bench), "gmon.out"}, bench.path()), Contains("8000+112000"));
  CHECK_THAT(bench.output({"diff", "prof.data", "prof.data", "--per", "steady"}),
             Contains("for each call to steady") && Contains("8000 > 8000"));
}

IN_EVERY_HOST("a call is timed to its end, also through a tail jump or a catch") {
  const Arguments probes = each_kind_of_probe(bench);
  bench.record({"load", counted(bench), "use", "rarely_slow", "rounds", "400", "use", "plugin_round", "rounds", "100"},
               Arguments{"--time-calls", "*counted*", "--function", "rarely_slow", "--function", "catcher"} + probes);
  const Report report = bench.report({"--view", "calls"});
  CHECK(report.row("catcher").at("latency_us").at("count") == 100);
  const Json latency = report.row("rarely_slow").at("latency_us");
  CHECK(latency.at("count") == 400);
  CHECK(latency.at("p999").get<double>() > 100 * latency.at("p50").get<double>());
}

TEST_CASE("a table of constants inside an assembly function is left as it is") {
  const Workbench bench;
  // The host is aborted if a byte of it differs.
  bench.record({"load", workload("libstacks.so"), "use", "checks_own_table", "rounds", "50"},
               Arguments{"--time-calls", "stacks"} + each_kind_of_probe(bench));
  CHECK(bench.report({"--view", "calls"}).row("checks_own_table").at("latency_us").at("count") == 50);
}

IN_EVERY_HOST("a computed goto runs as it does alone, and an excluded function gets no probe") {
  bench.record({"load", counted(bench), "use", "interpret", "rounds", "100", "use", "plugin_round", "rounds", "10"},
               {"--count-calls", "*counted*", "--exclude-function", "fib*"});
  const Report report = bench.report({"--view", "calls"});
  CHECK(calls_to(report, "interpret") == 100);
  CHECK_THAT(report.row("run_program").at("not_counted").get<std::string>(), Contains("into its first bytes"));
  CHECK(calls_to(report, "steady") == 10);
  CHECK(calls_to(report, "fibonacci") == -1);
}

IN_EVERY_HOST("a command's descendants are counted from their first calls, however short they are") {
  const Arguments work{"load", counted(bench), "rounds", "10"};
  Arguments children;
  for (int child = 0; child < 6; ++child) children = children + Arguments{"child"} + work + Arguments{"end"};
  output_of(bench.prof(Arguments{"record", "--count-calls", "*counted*", "--"} + bench.host_for_prof(children)),
            bench.path());
  const Report report = bench.report({"--view", "calls"});
  check_rounds(report, 60);
  CHECK(report.json.at("counted_from_first_call") == true);
}

ON_BOTH_SYSTEMS("an attached host is counted from the first call of each later load, and keeps one set of stubs") {
  Arguments words{"pid", "await", "go"};
  const auto add_loads = [&](int count) {
    for (int load = 0; load < count; ++load) words = words + Arguments{"load", counted(bench), "rounds", "5", "unload"};
  };
  add_loads(2);
  words = words + Arguments{"say", "warm", "await", "more"};
  add_loads(18);
  Program host(bench.host(words + Arguments{"say", "done", "await", "end"}), bench.path());
  Program recorder(bench.prof({"record", "-p", Workbench::pid_of(host), "--count-calls", "*counted*"}), bench.path());
  const auto mappings = [&] {
    return std::ranges::count(read_text("/proc/" + std::to_string(host.pid()) + "/maps"), '\n');
  };
  bench.await_recording();
  bench.touch("go");
  host.wait_for_output("warm");
  const auto before = mappings();
  bench.touch("more");
  host.wait_for_output("done");
  CHECK(mappings() < before + 8);
  bench.output({"control", "stop"});
  check_rounds(bench.report({"--view", "calls"}), 100);
}

ON_BOTH_SYSTEMS("a second prof names the one that is counting already, and leaves its probes alone") {
  if (!bench.is_wine()) need_ptrace_attach();
  Program host(
      bench.host({"load", counted(bench), "pid", "await", "go", "rounds", "30", "say", "done", "await", "end"}),
      bench.path());
  const Arguments record{"record", "-p", Workbench::pid_of(host), "--count-calls", "*counted*", "--function", "steady"};
  const PluginCode code(bench, host);
  Program first(bench.prof(record), bench.path());
  code.await_probes();
  CHECK_THAT(bench.run_prof(record + Arguments{"-o", "second.data", "-d", "0.1"}).err,
             Contains("calls are not counted: another prof, process "));
  bench.touch("go");
  host.wait_for_output("done");
  bench.touch("end");
  CHECK(first.wait().status == 0);
  CHECK(calls_to(bench.report({"--view", "calls"}), "steady") == 30);
}

IN_EVERY_HOST("a later prof counts a host that a killed one has left patched") {
  Program host(bench.host({"load", counted(bench), "pid", "await", "go", "unload", "load", counted(bench), "rounds",
                           "30", "say", "done", "await", "end"}),
               bench.path());
  const Arguments record{"record", "-p", Workbench::pid_of(host)};
  const PluginCode code(bench, host);
  {
    Program doomed(bench.prof(record + Arguments{"-o", "lost.data", "--time-calls", "*counted*"}), bench.path());
    code.await_probes();
    doomed.signal(SIGKILL);
    doomed.wait();
  }
  bench.output(record + Arguments{"-d", "0.1", "--count-calls", "*counted*"});
  CHECK(calls_to(bench.report({"--view", "calls"}), "steady") == 0);
  CHECK_FALSE(code.has_probes());

  Program recorder(bench.prof(record + Arguments{"-o", "last.data", "--count-calls", "*counted*"}), bench.path());
  bench.await_recording("last.data");
  bench.touch("go");
  host.wait_for_output("done");
  bench.touch("end");
  recorder.wait();
  check_rounds(bench.report({"last.data", "--view", "calls"}), 30);
}

TEST_CASE("on an old kernel's perf uprobes the counts are the same, for up to 50 functions") {
  need_root("to place uprobes");
  const Workbench bench;
  const auto record = [&](const char* module) {
    return run(Arguments{"env", "PROF_UPROBES=perf"} +
                   bench.prof(Arguments{"record", "--probes", "uprobe", "--count-calls", module, "--"} +
                              bench.host({"load", counted(bench), "parallel", "4", "50"})),
               bench.path());
  };
  record("counted");
  check_rounds(bench.report({"--view", "calls"}), 200);
  CHECK_THAT(record("libgcc_s").err, Contains("at most 50 with --function"));
}

}  // namespace
}  // namespace prof::test
