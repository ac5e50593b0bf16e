// What counting calls costs, beside a bare uprobe and an atomic add.

#include <catch2/catch.hpp>

#include "platform/linux/sampling/perf/perf_event.h"
#include "tests/bench/measure.h"

namespace prof::test {
namespace {

Arguments calls_of(const std::string& library, const std::string& function, int count) {
  return {"load", library, "use", function, "clock", "rounds", std::to_string(count), "clock"};
}

// Under a uprobe that runs no program, and only counts as perf's events do.
double seconds_with_bare_uprobe(const Workbench& bench, const std::string& library, int count) {
  const std::string symbols = output_of({"nm", library});
  perf_event_attr uprobe{};
  uprobe.size = sizeof uprobe;
  uprobe.type = std::stoi(read_text("/sys/bus/event_source/devices/uprobe/type"));
  uprobe.uprobe_path = reinterpret_cast<std::uint64_t>(library.c_str());
  uprobe.probe_offset = std::stoull(symbols.substr(symbols.find(" T cheap\n") - 16, 16), nullptr, 16);
  const Scratch folder;
  Program host(bench.host(Arguments{"pid", "await", "go"} + calls_of(library, "cheap", count)), folder.path());
  const platform::Descriptor event = platform::open_event(uprobe, std::stoi(Workbench::pid_of(host)), -1);
  REQUIRE(event);
  write_text(folder / "go", "");
  return clock_in(host.wait().out);
}

TEST_CASE("calls") {
  const Workbench bench;
  const Workbench wine(Workbench::System::Wine);
  const std::string library = workload("libcounted.so");
  const std::string dll = "Z:" + workload("pe/counted_mingw.dll");
  Figures figures("a counted call");
  const auto add = [&](const std::string& row, double own, double peer) {
    figures.add(row, "prof", own);
    figures.add(row, "peer", peer);
    figures.add(row, "ratio", own / peer);
  };
  for (int round = 0; round < many_rounds; ++round) {
    constexpr int few = 200'000;
    const Arguments counting{"--count-calls", "*counted*", "--function", "cheap"};
    add("Linux, ns; peer: a bare uprobe",
        1e9 * clock_in(bench.record(calls_of(library, "cheap", few), counting).out) / few,
        1e9 * seconds_with_bare_uprobe(bench, library, few) / few);

    constexpr int many = 100'000'000;
    add("Wine, ns; peer: a call with an atomic add",
        1e9 * clock_in(wine.record(calls_of(dll, "cheap", many), counting).out) / many,
        1e9 * clock_in(wine.record(calls_of(dll, "atomic_add", many)).out) / many);

    constexpr int timed = 30'000;
    bench.record(calls_of(library, "steady", timed), {"--time-calls", "counted", "--function", "steady"});
    add("median of a short function, us; peer: unprobed",
        bench.report({"--view", "calls"}).row("steady").at("latency_us").at("p50"),
        1e6 * clock_in(output_of(bench.host(calls_of(library, "steady", timed)))) / timed);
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
