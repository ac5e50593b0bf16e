// What counting and timing calls cost, beside an atomic add, uprobes and uftrace.

#include <thread>

#include "tests/bench/measure.h"
#include "tests/e2e/counted_plugin.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

// The CPU time of one call, when each of that many threads makes that many.
struct Calls {
  const Workbench& bench;
  int threads = 1;

  Arguments words(const std::string& function, int count) const {
    return {
        "load", counted(bench), "use", function, "clock", "parallel", std::to_string(threads), std::to_string(count),
        "clock"};
  }
  double ns_in(const std::string& output, int count) const { return 1e9 * clock_in(output) / count / threads; }

  double alone(const std::string& function, int count) const {
    return ns_in(output_of(bench.host(words(function, count))), count);
  }
  // Sampling is all but turned off, as its cost is not the probes'.
  double probed(const std::string& function, int count, const std::string& option,
                const std::string& kind = "patch") const {
    const Arguments record{"record", "-F", "10", option, "*counted*", "--function", function, "--probes", kind, "--"};
    return ns_in(bench.output(record + bench.host_for_prof(words(function, count))), count);
  }
  double under_uftrace(const std::string& function, int count) const {
    const Arguments uftrace{"uftrace", "record", "--no-libcall", "--force", "-P", function + "@libcounted"};
    const Arguments preloaded{"env", "LD_PRELOAD=" + counted(bench)};  // it patches only what is loaded at the start
    const std::string output = output_of(preloaded + uftrace + bench.host(words(function, count)), bench.path());
    REQUIRE_THAT(output_of({"uftrace", "report"}, bench.path()), Contains(function));
    return ns_in(output, count);
  }
};

TEST_CASE("calls") {
  constexpr int many = 100'000'000;
  constexpr int some = 10'000'000;
  constexpr int few = 50'000;
  Figures figures("what a probe adds to a call, ns");
  const auto add = [&](const std::string& row, double own, double peer) {
    figures.add(row, "prof", own);
    figures.add(row, "peer", peer);
    figures.add(row, "ratio", own / peer);
  };
  for (const auto system : {Workbench::System::Linux, Workbench::System::Wine}) {
    const Workbench bench(system);
    const std::string name = bench.is_wine() ? "Wine" : "Linux";
    for (int round = 0; round < many_rounds; ++round) {
      // The add is one thread's alone in both cases, as a contended one is many times slower.
      const double atomic_add = Calls{bench}.alone("atomic_adds", some) / 16;
      for (const int threads : {1, static_cast<int>(std::thread::hardware_concurrency())}) {
        const Calls calls{bench, threads};
        const std::string row = name + (threads == 1 ? ", one thread: " : ", every core: ");
        const double bare = calls.alone("cheap", many);
        add(row + "counted; peer: an atomic add", calls.probed("cheap", many, "--count-calls") - bare, atomic_add);
        const double timed = calls.probed("cheap", some, "--time-calls") - bare;
        if (bench.is_wine()) {
          figures.add(row + "timed", "prof", timed);
          continue;
        }
        add(row + "timed; peer: uprobes", timed, calls.probed("cheap", few, "--time-calls", "uprobe") - bare);
        add(row + "timed; peer: uftrace -P", timed, calls.under_uftrace("cheap", some / 4) - bare);
      }
      Calls{bench}.probed("steady", few, "--time-calls");
      add(name + ": a short function's median; peer: unprobed",
          1000 * bench.report({"--view", "calls"}).row("steady").at("latency_us").at("p50").get<double>(),
          Calls{bench}.alone("steady", few));
    }
  }
}

TEST_CASE("hosts") {
  const Workbench bench;
  Figures figures("short counted hosts, one after another");
  for (const int hosts : {500, 3000}) {
    const Arguments loop{"sh", "-c",
                         "for n in $(seq " + std::to_string(hosts) + R"(); do "$0" load "$1" rounds 1; done)",
                         workload("host"), counted(bench)};
    const std::string row = std::to_string(hosts) + " hosts";
    const Usage plain = measure(bench.prof(Arguments{"record", "--"} + loop), bench.path());
    const Usage timed = measure(bench.prof(Arguments{"record", "--time-calls", "counted", "--"} + loop), bench.path());
    REQUIRE(calls_to(bench.report({"--view", "calls"}), "steady") == hosts);
    figures.add(row, "peak MB", timed.own_peak_mb);
    figures.add(row, "without probes", plain.own_peak_mb);
    figures.add(row, "ms added to each", 1000 * (timed.seconds - plain.seconds) / hosts);
  }
}

TEST_CASE("arming") {
  Figures figures("2,000 functions: what --count-calls adds to a run, s");
  std::string source = "extern \"C\" { void plugin_round(unsigned) {}\n";
  for (int number = 0; number < 2000; ++number)
    source += "int f" + std::to_string(number) + "(int a) { return a * 77 + " + std::to_string(number) + "; }\n";
  for (const auto system : {Workbench::System::Linux, Workbench::System::Wine}) {
    const Workbench bench(system);
    write_text(bench / "many.cpp", source + '}');
    output_of({bench.is_wine() ? "x86_64-w64-mingw32-g++-posix" : "g++", "-g", "-shared", "-fPIC", "many.cpp", "-o",
               "many.dll"},
              bench.path());
    // The recording ends first, so that the probes are taken out of a host that still runs.
    const auto seconds = [&](const Arguments& options) {
      const double start = unix_seconds();
      Program recorder(
          bench.prof(Arguments{"record"} + options + Arguments{"--"} +
                     bench.host_for_prof({"load", "./many.dll", "say", "loaded", "await", "end", "delete", "end"})),
          bench.path());
      recorder.wait_for_output("loaded");
      bench.output({"control", "stop"});
      const double took = unix_seconds() - start;
      bench.touch("end");
      recorder.wait();
      return took;
    };
    for (int round = 0; round < rounds; ++round) {
      const double plain = seconds({});
      figures.add(bench.is_wine() ? "Wine" : "Linux", "prof", seconds({"--count-calls", "many"}) - plain);
      REQUIRE(bench.report({"--view", "calls"}).row("f1999").at("calls") == 0);
    }
  }
}

}  // namespace
}  // namespace prof::test
