// What recording promises on both systems.

#include <csignal>
#include <filesystem>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

double seconds_tolerance(const Workbench& bench) { return bench.is_wine() ? 0.15 : 0.05; }

ON_BOTH_SYSTEMS("a plugin's split, seconds, lines and stacks are right") {
  const Outcome recording = bench.record(
      {"load", bench.plugin(), "clock", "run", "3", "clock", "sleep", bench.is_wine() ? "3" : "0", "unload"});
  CHECK_THAT(recording.err, Contains("Next: prof report"));
  const Report report = bench.report({"--module", bench.plugin_name()});
  check_split(report, bench.is_wine() ? 0.05 : 0.025);
  CHECK(report.seconds() == report.about(clock_in(recording.out), seconds_tolerance(bench)));
  CHECK(report.whole_share() >= 0.99);
  CHECK(bench.report().seconds() == Approx(report.seconds()).epsilon(0.1));
  CHECK(bench.report({"--module", bench.plugin_name(), "--group-by", "line"}).json.at("rows").at(0).at("line") ==
        line_with("tests/workloads/plugin.cpp", "the line of six"));
  CHECK_THAT(bench.output({"annotate", "one"}), Contains("the line of inlined"));
  CHECK_THAT(bench.output({"annotate", "plugin_round", "--asm"}),
             Contains("call 0x") && Contains("::three>") && Contains("the call of six"));
}

ON_BOTH_SYSTEMS("the time of many threads and of child processes is all there") {
  const Outcome recording =
      bench.record({"load", bench.plugin(), "threads", bench.is_wine() ? "3" : "16", bench.is_wine() ? "0.5" : "0.125",
                    "clock", "child", "load", bench.plugin(), "run", "0.5", "end"});
  const Report workers = bench.report({"--thread", "worker"});
  CHECK(workers.seconds() == workers.about(clock_in(recording.out), seconds_tolerance(bench)));
  const Json processes = bench.report({"--module", bench.plugin_name(), "--group-by", "process"}).json.at("rows");
  REQUIRE(processes.size() == 2);
  CHECK(processes[1].at("total_seconds").get<double>() == bench.report().about(0.5, 0.2));
}

ON_BOTH_SYSTEMS("attaching finds the loaded plugin, and -d leaves the target running") {
  Program host(bench.host({"load", bench.plugin(), "sleepers", "20", "pid", "run", "600"}));
  const Outcome recording = bench.run_prof({"record", "-p", Workbench::pid_of(host), "-d", "1.5"});
  CHECK(recording.status == 0);
  CHECK(host.is_running());
  const Report report = bench.report({"--module", bench.plugin_name()});
  check_split(report, 0.05);
  CHECK(report.seconds() <= 1.6 + report.stolen);
}

ON_BOTH_SYSTEMS("two plugins that take turns at one address are both named, after they have been deleted") {
  const bool is_wine = bench.is_wine();
  const std::string first = is_wine ? "Z:" + workload("pe/gnu_alpha.dll") : workload("libalpha.so");
  const std::string second = is_wine ? bench.plugin() : workload("libdelta.so");
  Arguments words{"copy", first, "one.dll", "copy", second, "two.dll"};
  for (int turn = 0; turn < 3; ++turn)
    words = words + Arguments{"load", "./one.dll", "run", "0.2", "unload", "load", "./two.dll", "run", "0.4", "unload"};
  bench.record(words + Arguments{"delete", "one.dll", "delete", "two.dll"});
  const Report one = bench.report({"--module", "one.dll"});
  const Report two = bench.report({"--module", "two.dll"});
  CHECK((one.has("alpha::six") && !one.has("delta::") && two.has("delta::six") && !two.has("alpha::")));
  CHECK(one.seconds() == one.about(0.6, 0.2));
  CHECK(two.seconds() == two.about(1.2, 0.2));
}

ON_BOTH_SYSTEMS("a plugin that is overwritten at one path stays two modules") {
  const std::string first = bench.is_wine() ? "Z:" + workload("pe/gnu_alpha.dll") : workload("libalpha.so");
  bench.record({"copy", first, "p.dll", "load", "./p.dll", "run", "0.3", "unload", "copy", bench.plugin(), "p.dll",
                "load", "./p.dll", "run", "0.6"});
  const Report report = bench.report({"--module", "p.dll"});
  CHECK(report.sum("self_seconds", "alpha::") == report.about(0.3, 0.25));
  CHECK(bench.report({"--module", "p.dll", "--group-by", "module"}).json.at("rows").size() == 2);
}

ON_BOTH_SYSTEMS("hot code with no name is shown by its address, and the export before it is not blamed") {
  for (const std::string& library :
       bench.is_wine() ? Arguments{"Z:" + workload("pe/hidden_msvc.dll"), "Z:" + workload("pe/hidden_mingw.dll")}
                       : Arguments{workload("libhidden.so")}) {
    const Outcome recording = bench.record({"load", library, "run", "0.5"});
    CHECK_THAT(recording.err, Contains("has names only for its exports") && Contains("prof symbols"));
    const Report report = bench.report({"--module", "*hidden*"});
    CHECK_FALSE(report.has("cold_export"));
    CHECK(report.sum("self_seconds", "+0x") + report.sum("external_seconds", "+0x") > 0.95 * report.seconds());
    CHECK(report.json.at("rows").size() == 3);
  }
}

ON_BOTH_SYSTEMS("a plugin that is called from code in no module keeps its frames") {
  bench.record({"load", bench.plugin(), "through-jit", "run", "1"});
  const Report report = bench.report({"--module", bench.plugin_name()});
  check_split(report, 0.05);
  CHECK(report.whole_share() > 0.98);
}

ON_BOTH_SYSTEMS("after prof is killed the target runs on, and the recording opens with names") {
  Program host(bench.host({"load", bench.plugin(), "pid", "run", "600"}));
  Program recorder(bench.prof({"record", "-p", Workbench::pid_of(host)}), bench.path());
  bench.await_recording();
  std::this_thread::sleep_for(2s);
  recorder.signal(SIGKILL);
  recorder.wait();
  CHECK(host.is_running());
  const Outcome report = bench.run_prof({"report", "--module", bench.plugin_name()});
  CHECK_THAT(report.out, Contains("::six"));
  CHECK_THAT(report.err, Contains("has no end"));
}

ON_BOTH_SYSTEMS("Ctrl-C ends an attached recording with a whole file and status 0") {
  Program host(bench.host({"load", bench.plugin(), "pid", "run", "600"}));
  const Arguments record = bench.prof({"record", "-p", Workbench::pid_of(host)});
  Program recorder(record, bench.path());
  bench.await_recording();
  std::this_thread::sleep_for(500ms);
  recorder.signal(SIGINT);
  CHECK(recorder.wait().status == 0);
  CHECK_THAT(bench.run_prof({"report"}).err, !Contains("has no end"));
}

ON_BOTH_SYSTEMS("record exits as its command does, and keeps the earlier recording") {
  const auto status = [&](const Arguments& arguments) {
    return bench.run_prof(Arguments{"record"} + arguments).status;
  };
  CHECK(status(Arguments{"--"} + bench.host_for_prof({"load", bench.plugin(), "run", "0.2", "exit", "7"})) == 7);
  const std::string first = read_text(bench / "prof.data");
  CHECK(status({"--", "no-such-program"}) == 127);
  write_text(bench / "text.exe", "no program");
  CHECK(status({"--", "./text.exe"}) == 126);
  CHECK(status({"-p", "4190000"}) == 1);
  CHECK(status(Arguments{"-o", "no/such/folder", "--"} + bench.host_for_prof({})) == 125);
  CHECK(read_text(bench / "prof.data") == first);

  CHECK(status(Arguments{"-d", "0.5", "--kill", "--"} + bench.host_for_prof({"load", bench.plugin(), "run", "600"})) ==
        128 + SIGTERM);
  CHECK(read_text(bench / "prof.data.old") == first);
  CHECK(status(Arguments{"-d", "0.1", "--"} + bench.host_for_prof({"sleep", "1", "exit", "3"})) == 3);
}

ON_BOTH_SYSTEMS("paths and arguments with blanks, quotes and other letters work") {
  std::filesystem::create_directory(bench / "größe 名前");
  const Outcome recording = bench.record({"say", R"(a "b" \)", "copy", bench.plugin(), "größe 名前/Plüg In.dll", "load",
                                          "./größe 名前/Plüg In.dll", "run", "0.3"},
                                         {"-o", "größe 名前/ü.data"});
  CHECK_THAT(recording.out, StartsWith(R"(a "b" \)"));
  CHECK(bench.report({"größe 名前/ü.data", "--module", "PLÜG IN.DLL"}).has("::six"));
}

}  // namespace
}  // namespace prof::test
