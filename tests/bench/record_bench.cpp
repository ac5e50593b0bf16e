// What recording costs, beside perf.

#include <filesystem>
#include <sstream>
#include <thread>

#include "core/base/text/split.h"
#include "tests/bench/measure.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

// The command, between two readings of the time.
Arguments timed(const Arguments& command) {
  return Arguments{"bash", "-c", R"(start=$EPOCHREALTIME; "$@" >/dev/null; echo "$start $EPOCHREALTIME")", "timed"} +
         command;
}

struct Span {
  double start = 0;
  double end = 0;

  explicit Span(const std::string& output) { std::istringstream(output) >> start >> end; }
  double seconds() const { return end - start; }
};

Arguments perf_record(const Arguments& options) {
  return Arguments{"perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "997", "-o", "perf.data"} + options +
         Arguments{"--"};
}

// Returns the number of samples.
double add_perf_stacks(Figures& figures, const Workbench& bench) {
  double samples = 0;
  double whole = 0;
  const std::string script =
      output_of({"perf", "script", "--no-inline", "--max-stack", "1000", "-F", "comm,ip,sym"}, bench.path());
  std::string_view last;
  bool has_root = false;
  for (const std::string_view line : split(script, '\n')) {
    for (const std::string_view root : {" _start", "_dl_start_user", "clone3", "__clone"})
      has_root = has_root || line.ends_with(root);
    if (line.empty() && !last.empty()) {
      ++samples;
      whole += std::exchange(has_root, false) ? 1 : 0;
    }
    last = line;
  }
  figures.add("complete stacks, %", "perf", 100 * whole / samples);
  figures.add("bytes a sample", "perf", static_cast<double>(std::filesystem::file_size(bench / "perf.data")) / samples);
  return samples;
}

void compare_with_perf(const std::string& title, const Arguments& command) {
  const Workbench bench;
  Figures figures(title);
  for (int round = 0; round < rounds; ++round) {
    const double alone = Span(output_of(timed(command), bench.path())).seconds();
    double own_cpu_seconds = 0;
    for (const std::string tool : {"prof", "perf"}) {
      const bool is_prof = tool == "prof";
      const Usage usage = measure(
          (is_prof ? bench.prof({"record", "--"}) : perf_record({"--call-graph", "dwarf,65528"})) + timed(command),
          bench.path());
      output_of(is_prof ? bench.prof({"report", "--view", "top-down"})
                        : Arguments{"perf", "report", "--stdio", "--no-inline"},
                bench.path());
      if (is_prof) own_cpu_seconds = usage.own_cpu_seconds;
      const Span span(usage.outcome.out);
      figures.add("exit to report, s", tool, unix_seconds() - span.end);
      figures.add("target's time, x alone", tool, span.seconds() / alone);
      figures.add("recorder's CPU, s", tool, usage.own_cpu_seconds);
      figures.add("recorder's peak memory, MB", tool, usage.own_peak_mb);
    }
    const Report report = bench.report();
    figures.add("complete stacks, %", "prof", 100 * report.whole_share());
    figures.add("of which joined, %", "prof", 100 * report.json.at("joined_samples").get<double>() / report.samples());
    figures.add("bytes a sample", "prof",
                static_cast<double>(std::filesystem::file_size(bench / "prof.data")) / report.samples());
    figures.add("lost samples", "prof", report.json.at("lost_samples"));
    figures.add("CPU for each sample, us", "prof", 1e6 * own_cpu_seconds / report.samples());
    const double samples = add_perf_stacks(figures, bench);
    const Footprint import =
        footprint({"samply", "import", "perf.data", "--save-only", "-o", "samply.json"}, bench.path());
    figures.add("CPU for each sample, us", "samply import", 1e6 * import.cpu_seconds / samples);
  }
}

TEST_CASE("compile") {
  compare_with_perf("clang++-19 -O2 on <regex>", {"clang++-19", "-O2", "-c", source_path("tests/workloads/regex.cpp")});
}

TEST_CASE("python") {
  compare_with_perf("Python with json and zlib",
                    {"/usr/bin/python3", "-c",
                     "import json, zlib\nfor n in range(25): zlib.compress(json.dumps([{'n': i * n} for i in "
                     "range(60000)]).encode())"});
}

Arguments plugin_host(unsigned threads, int stack_kb) {
  return Workbench().host({"load", workload("libplugin.so"), "pad", std::to_string(stack_kb << 10), "parallel",
                           std::to_string(threads), "6000"});
}

TEST_CASE("plugin") {
  compare_with_perf("a plugin host on every core", plugin_host(std::thread::hardware_concurrency(), 0));
}

TEST_CASE("slowdown") {
  const Workbench bench;
  const unsigned cores = std::thread::hardware_concurrency();
  Figures figures("plugin host's time, x that under perf with no stacks");
  for (int round = 0; round < many_rounds; ++round) {
    // A thread's own first frames and data take about 4 KB.
    for (const auto& [row, host] : {std::pair("one core busy", plugin_host(1, 0)),
                                    {"every core busy", plugin_host(cores, 0)},
                                    {"every core, 16 KB stacks", plugin_host(cores, 12)},
                                    {"every core, 60 KB stacks", plugin_host(cores, 56)}}) {
      const auto seconds = [&bench, command = timed(host)](const Arguments& recorder) {
        return Span(output_of(recorder + command, bench.path())).seconds();
      };
      const double with_perf = seconds(perf_record({}));
      figures.add(row, "prof", seconds(bench.prof({"record", "--"})) / with_perf);
      figures.add(row, "alone", seconds({}) / with_perf);
      if (std::string_view(row).ends_with("busy"))
        figures.add(row, "prof by ptrace", seconds(bench.prof({"record", "--sampler", "ptrace", "--"})) / with_perf);
    }
  }
}

TEST_CASE("events") {
  const Workbench bench;
  Figures figures("run time, x that with samples of time alone");
  const auto python = [](const char* script) { return Arguments{"/usr/bin/python3", "-c", script}; };
  const Arguments faulting = python("for n in range(40): b'x' * (64 << 20)");
  const Arguments switching = python(
      "import os\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\nos.fork()\n"
      "for n in range(400000): os.sched_yield()");
  for (int round = 0; round < many_rounds; ++round) {
    for (const auto& [event, host] : {std::pair("page-faults", faulting), {"context-switches", switching}}) {
      const auto seconds = [&bench, command = timed(host)](const Arguments& recorder) {
        return Span(output_of(recorder + command, bench.path())).seconds();
      };
      const double with_time = seconds(bench.prof({"record", "--"}));
      const double with_event = seconds(bench.prof({"record", "-e", event, "--"}));
      figures.add(event, "prof", with_event / with_time);
      figures.add(event, "perf", seconds(perf_record({"--call-graph", "dwarf,65528", "-e", event})) / with_time);
      const Report report = bench.report({"--event", event});
      figures.add(std::string(event) + ": samples a second", "prof", report.samples() / with_event);
      figures.add(std::string(event) + ": lost samples", "prof", report.json.at("lost_samples"));
    }
  }
}

TEST_CASE("endurance") {
  const Workbench bench;
  const std::string cores = std::to_string(std::thread::hardware_concurrency());
  Figures figures("plugin host on every core");
  for (int round = 0; round < rounds; ++round) {
    bench.record({"load", bench.plugin(), "threads", cores, "3"}, {"-F", "10000"});
    figures.add("samples lost at 10 kHz", "prof", bench.report().json.at("lost_samples"));
  }
  for (const std::string seconds : {"3", "30"}) {
    const Arguments host = bench.host({"load", bench.plugin(), "threads", cores, seconds});
    figures.add("recorder's peak memory in " + seconds + " s, MB", "prof",
                measure(bench.prof({"record", "--"}) + host, bench.path()).own_peak_mb);
  }
}

// What waiting for a module costs among so many idle processes, and how much of a later load is missed.
void measure_waiting(const Workbench& bench, int processes) {
  Figures figures(std::string("record --module") + (bench.is_wine() ? " under Wine" : "") + ", among " +
                  std::to_string(processes) + " processes");
  std::vector<std::unique_ptr<Program>> idle(processes);
  for (auto& program : idle) program = std::make_unique<Program>(bench.host({"pid", "sleep", "600"}));
  for (auto& program : idle) Workbench::pid_of(*program);
  for (int round = 0; round < rounds; ++round) {
    Program recorder(bench.prof({"record", "--module", "awaited"}), bench.path());
    recorder.wait_for_output("waiting for");
    const double before = cpu_seconds_of(recorder.pid());
    std::this_thread::sleep_for(std::chrono::seconds(2));
    figures.add("CPU while waiting, % of a core", "prof", 100 * (cpu_seconds_of(recorder.pid()) - before) / 2);
    const std::string delay = std::to_string(0.5 + 0.06 * round);  // so that the load meets prof's looks at any phase
    const double busy = clock_in(output_of(bench.host({"copy", bench.plugin(), "awaited.dll", "sleep", delay, "load",
                                                       "./awaited.dll", "clock", "run", "1", "clock"}),
                                           bench.path()));
    bench.output({"control", "stop"});
    figures.add("missed after the load, ms", "prof", 1000 * (busy - bench.report({"--module", "awaited"}).seconds()));
  }
}

TEST_CASE("waiting") {
  measure_waiting(Workbench(), 500);
  measure_waiting(Workbench(Workbench::System::Wine), 50);
}

// What prof uses while it watches a host in which nothing happens, and one in which one thread works in bursts.
void measure_sleepers(const Workbench& bench, const std::string& sampler) {
  Figures figures(sampler + " sampler, a host with 200 sleeping threads");
  for (const bool has_bursts : {false, true}) {
    Program host(bench.host(Arguments{"load", bench.plugin(), "sleepers", "200", "sleep", "1", "pid"} +
                            (has_bursts ? Arguments{"bursts", "100000"} : Arguments{"sleep", "600"})));
    const std::string pid = Workbench::pid_of(host);
    for (int round = 0; round < rounds; ++round) {
      for (const Arguments& options : {Arguments{}, Arguments{"--wall"}}) {
        std::filesystem::remove(bench / "prof.data");
        Program recorder(
            bench.prof(Arguments{"record", "-p", pid, "--sampler", bench.is_wine() ? "auto" : sampler} + options),
            bench.path());
        bench.await_recording();
        std::this_thread::sleep_for(std::chrono::seconds(1));
        const double before = cpu_seconds_of(recorder.pid());
        std::this_thread::sleep_for(std::chrono::seconds(2));
        figures.add(has_bursts ? "CPU with bursts, % of a core" : "CPU with all asleep, % of a core",
                    options.empty() ? "prof" : "with --wall", 100 * (cpu_seconds_of(recorder.pid()) - before) / 2);
        bench.output({"control", "stop"});
        recorder.wait();
      }
    }
  }
}

TEST_CASE("sleepers") {
  measure_sleepers(Workbench(), "perf");
  measure_sleepers(Workbench(), "ptrace");
  measure_sleepers(Workbench(Workbench::System::Wine), "suspend");
}

TEST_CASE("stop") {
  const Workbench bench(Workbench::System::Wine);
  const std::string gaps = build_path("../windows/workloads/gaps.exe");
  Figures figures("under Wine");
  const auto lost = [](Program& victim) { return std::stod(victim.wait().out.substr(victim.out().find("lost ") + 5)); };
  for (int round = 0; round < rounds; ++round) {
    Program alone({"wine", gaps, "victim", "2"});
    const double background = lost(alone);
    Program sampled({"wine", gaps, "victim", "2"});
    bench.output({"record", "-p", Workbench::pid_of(sampled)});
    const double samples = bench.report().samples();
    const double with_prof = (lost(sampled) - background) / samples;

    Program stopped({"wine", gaps, "victim", "2"});
    Workbench::pid_of(stopped);
    std::this_thread::sleep_for(std::chrono::milliseconds(1400));
    const double stops =
        std::stod(output_of({"wine", gaps, "stopper", std::to_string(std::stoul(stopped.out().substr(4)))}));
    const double bare = (lost(stopped) - background) / stops;
    figures.add("a thread's loss for each sample, us", "prof", with_prof);
    figures.add("a thread's loss for each sample, us", "bare loop", bare);
    figures.add("a thread's loss for each sample, us", "ratio", with_prof / bare);
    figures.add("samples a second", "prof", samples / 2);
  }
}

}  // namespace
}  // namespace prof::test
