// record -e, with real page faults and context switches, and with hardware counters where the machine has them.

#include <filesystem>
#include <regex>

#include "core/base/byte_reader.h"
#include "core/profile/ids.h"
#include "core/store/chunk.h"
#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

constexpr const char* workload_source = "tests/workloads/linux/faults.cpp";

// 30,000 faults in `many`, and 10,000 in `few`.
Arguments fault_words() { return {"load", workload("libfaults.so"), "rounds", "10"}; }

Report events_report(const Workbench& bench, const Arguments& options, const std::string& event = "page-faults") {
  return {Json::parse(bench.output(Arguments{"report", "--format", "json", "--event", event} + options))};
}

double number_after(const std::string& text, const std::string& pattern) {
  std::smatch found;
  INFO(text);
  REQUIRE(std::regex_search(text, found, std::regex(pattern)));
  return std::stod(found[1]);
}

// A busy machine can keep prof from its small buffers for too long. What is lost must then be counted.
Approx about(double events, const Report& report) {
  const double period = report.json.at("recorded_events").at(0).at("period");
  return Approx(events).margin(0.05 * events + period * report.json.at("lost_samples").get<double>());
}

TEST_CASE(
    "an ordinary user's page faults are on the right functions and lines, agree with perf, and leave time as it is",
    "[alone]") {
  need_tools({"perf"});
  const Workbench bench;
  const OrdinaryUser user(bench);
  std::filesystem::copy_file(workload("libfaults.so"), bench / "libfaults.so");
  const Arguments host{"./host", "load", "./libfaults.so", "rounds", "10"};
  output_of(OrdinaryUser::command(Arguments{"./prof", "record", "-e", "page-faults", "-e", "minor-faults", "--"} +
                                  host + Arguments{"load", "./libplugin.so", "run", "0.5"}),
            bench.path());
  output_of(OrdinaryUser::command(Arguments{"perf", "record", "-qNB", "-e", "page-faults", "-c", "10", "--"} + host),
            bench.path());
  const std::string by_perf = output_of({"perf", "report", "-f", "--stdio", "-F", "period,sym"}, bench.path());

  // The two events occur together, so neither's samples may be taken for duplicates of the other's.
  for (const char* event : {"page-faults", "minor-faults"}) {
    const Report report = events_report(bench, {"--module", "faults", "--group-by", "function,line"}, event);
    CHECK(report.whole_share() == 1);
    CHECK(report.json.at("recording_events").get<double>() == about(report.json.at("counted_events"), report));
    for (const auto& [name, faults] : {std::pair<std::string, double>("many", 30'000), {"few", 10'000}}) {
      CAPTURE(event, name);
      const Json& row = report.row("faults::" + name);
      CHECK(row.at("self_events").get<double>() == about(faults, report));
      CHECK(row.at("self_events").get<double>() ==
            about(number_after(by_perf, R"((\d+) +\[\.\] faults::)" + name), report));
      CHECK(row.at("line") == line_with(workload_source, "the fault of " + name));
    }
  }
  const Report time = bench.report({"--module", "plugin"});
  CHECK(time.json.at("lost_samples") == 0);
  CHECK(time.seconds() == time.about(0.5, 0.1));
  check_split(time, 0.03);
}

TEST_CASE("an attach counts the events of each thread from then on, and none while paused") {
  const Workbench bench;
  Program host(bench.host({"load", workload("libfaults.so"), "rounds", "1", "pid", "await", bench / "first", "rounds",
                           "1", "say", "between", "await", bench / "second", "parallel", "2", "1"}));
  Program recorder(bench.prof({"record", "-e", "faults:50", "--paused", "-p", Workbench::pid_of(host)}), bench.path());
  bench.await_recording();
  bench.touch("first");
  host.wait_for_output("between");
  bench.output({"control", "resume"});
  bench.touch("second");
  REQUIRE(recorder.wait().status == 0);
  const Report report = events_report(bench, {"--module", "faults"});
  CHECK(report.json.at("counted_events").get<double>() == Approx(8000).margin(200));
  CHECK(report.json.at("events").get<double>() == about(8000, report));
}

TEST_CASE("with a thousand threads, time is still sampled on whole CPUs, and events on the target alone") {
  need_root("for events on whole CPUs");
  const Workbench bench;
  Program host(
      bench.host({"load", workload("libfaults.so"), "sleepers", "1000", "pid", "await", bench / "go", "rounds", "5"}));
  Program recorder(bench.prof({"record", "-e", "faults", "-p", Workbench::pid_of(host)}), bench.path());
  bench.await_recording();
  output_of(bench.host(fault_words()));
  bench.touch("go");
  REQUIRE(recorder.wait().status == 0);
  CHECK_THAT(bench.output({"report", "--view", "summary"}), Contains("whole CPUs are sampled"));
  const Report report = events_report(bench, {"--module", "faults"});
  CHECK(report.json.at("counted_events").get<double>() == Approx(20'000).epsilon(0.2));
  CHECK(report.json.at("events").get<double>() == about(20'000, report));
}

TEST_CASE("at a period of one, each fault is in a sample or is counted as lost") {
  const Workbench bench;
  bench.record({"load", workload("libfaults.so"), "rounds", "1"}, {"-e", "faults:1"});
  const Report report = events_report(bench, {});
  const double counted = report.json.at("counted_events");
  // Under overload prof thins the samples at random, and a thread's last ones come after its end.
  CHECK(report.json.at("events").get<double>() + report.json.at("lost_samples").get<double>() ==
        Approx(counted).epsilon(0.05));
}

TEST_CASE("the events inside slow calls can be selected") {
  const Workbench bench;
  bench.record(fault_words(), {"-e", "faults", "--time-calls", "faults"});
  const Arguments slow{"--function", "many", "--slower-than", "1us"};
  CHECK_THAT(bench.output(Arguments{"report"} + slow), Contains("page-faults  "));
  const Report report = events_report(bench, slow);
  CHECK(report.json.at("events").get<double>() == about(30'000, report));
}

TEST_CASE("each context switch is charged to the call that slept") {
  need_root("to sample the kernel");
  const Workbench bench;
  bench.record({"load", workload("libfaults.so"), "use", "nap", "rounds", "300"}, {"-e", "cs:1,cpu-migrations"});
  const Report report = events_report(bench, {"--module", "faults"}, "context-switches");
  // Each nap blocks once, and can also be preempted, or be over before the thread has blocked.
  CHECK(report.row("nap").at("external_events").get<double>() == Approx(300).epsilon(0.5));
  CHECK(
      report.json.at("recording_events").get<double>() ==
      Approx(report.json.at("counted_events").get<double>()).margin(5 + report.json.at("lost_samples").get<double>()));
}

TEST_CASE("other tools read the events in an export, and the page and top show them") {
  need_tools({"go", "callgrind_annotate", "gprof"});
  const Workbench bench;
  bench.record(fault_words(), {"-e", "page-faults"});
  const Report report = events_report(bench, {"--module", "faults"});
  const double many = report.row("faults::many").at("self_events");
  const Arguments exporting{"export", "--module", "faults", "--format"};

  bench.output(exporting + Arguments{"pprof", "-o", "a.pb.gz"});
  CHECK(number_after(output_of({"env", "HOME=" + bench.path(), "go", "tool", "pprof", "-top", "-symbolize=none",
                                "-sample_index=page_faults", "a.pb.gz"},
                               bench.path()),
                     R"(\n *(\d+) .*faults::many)") == many);

  bench.output(exporting + Arguments{"callgrind", "-o", "callgrind.out"});
  std::string annotated =
      output_of({"callgrind_annotate", "--auto=no", "--show=pagefaults", "callgrind.out"}, bench.path());
  std::erase(annotated, ',');
  CHECK(number_after(annotated, R"(\n *(\d+) .*faults::many)") == many);

  bench.output(exporting + Arguments{"gmon", "--event", "page-faults", "-o", "gmon.out"});
  const std::string by_gprof = output_of({"gprof", "-bp", workload("libfaults.so"), "gmon.out"}, bench.path());
  CHECK_THAT(by_gprof, Contains("counts as 1 page-faults"));
  CHECK(number_after(by_gprof, R"(([\d.]+) +faults::many)") == many);

  bench.output(exporting + Arguments{"html", "--event", "page-faults", "-o", "page.html"});
  need_tools({"chromium"});
  output_of(node_script("events_test.cjs", {bench / "page.html", std::to_string(static_cast<long>(many))}),
            bench.path());

  CHECK_THAT(bench.output(Arguments{"top", "--event", "faults:100", "--module", "faults", "--interval", "0.1", "--"} +
                          bench.host(fault_words() + Arguments{"sleep", "1"})),
             Contains(" page-faults in "));
}

// A reader of only what docs/file-format.md said of version 1.0. It gives the sum of the samples' weights.
std::uint64_t running_time_by_first_rules(const std::string& bytes) {
  constexpr std::uint32_t samples_type = 8;
  constexpr std::uint32_t end_type = 10;
  REQUIRE(ByteReader(std::string_view(bytes).substr(store::magic.size())).fixed<std::uint16_t>() == 1);
  std::uint32_t sequence = 0;
  std::uint64_t sum = 0;
  const std::vector<store::Chunk> chunks = store::find_chunks(bytes).chunks;
  for (const store::Chunk& chunk : chunks) {
    REQUIRE(chunk.sequence == sequence++);
    if (number(chunk.type) != samples_type) continue;  // it skips the types that it does not know
    const std::string payload = chunk.payload().value();
    ByteReader in(payload);
    const std::uint64_t count = in.varint(65'536);
    for (std::uint64_t sample = 0; sample < count; ++sample) in.delta();
    for (std::uint64_t sample = 0, weight = 0; sample < count; ++sample) sum += weight += in.delta();
  }
  REQUIRE(number(chunks.back().type) == end_type);
  return sum;
}

TEST_CASE("by the rules of format 1.0, a recording with events has just its samples of time") {
  const Workbench bench;
  bench.record(fault_words(), {"-e", "page-faults"});
  const Report report = bench.report();
  double seconds = 0;
  for (const Json& row : report.json.at("rows")) seconds += row.at("self_seconds").get<double>();
  REQUIRE(report.json.at("recorded_events").at(0).at("sampled") > 20'000);
  CHECK(static_cast<double>(running_time_by_first_rules(read_text(bench / "prof.data"))) ==
        Approx(1e9 * seconds).epsilon(0).margin(1));
}

// The command would leave a file.
std::string refusal_of(const Workbench& bench, const Arguments& command) {
  const Outcome outcome = run(command + Arguments{"--", "touch", "started"}, bench.path());
  CHECK(outcome.status != 0);
  CHECK_FALSE(std::filesystem::exists(bench / "started"));
  CHECK_FALSE(std::filesystem::exists(bench / "prof.data"));
  return outcome.err;
}

TEST_CASE("an event that cannot be had is refused with its reason, before the command starts") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  CHECK_THAT(refusal_of(bench, bench.prof({"record", "-e", "page-fault"})), Contains("the nearest are: page-faults"));
  CHECK_THAT(refusal_of(bench, bench.prof({"record", "-e", "faults", "--sampler", "ptrace"})),
             Contains("ptrace sampler cannot"));
  CHECK_THAT(refusal_of(bench, Arguments{workload("deny"), "perf"} + bench.prof({"record", "-e", "faults"})),
             Contains("perf events are not available") && Contains("leave out -e"));

  const Arguments switches = OrdinaryUser::command({"./prof", "record", "-e", "context-switches"});
  const std::string verdicts = output_of(OrdinaryUser::command({"./prof", "doctor"}), bench.path());
  CHECK_THAT(verdicts, Contains("works  fault events, for record -e: page-faults"));
  if (std::stoi(read_text("/proc/sys/kernel/perf_event_paranoid")) > 1) {
    CHECK_THAT(refusal_of(bench, switches), Contains("in the kernel") && Contains("CAP_PERFMON"));
    CHECK_THAT(verdicts, Contains("no     scheduler events"));
  } else {
    CHECK(run(switches + Arguments{"--", "true"}, bench.path()).status == 0);
  }
}

TEST_CASE("Windows refuses to record events, and reads those of Linux", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  const Outcome outcome =
      bench.run_prof(Arguments{"record", "-e", "page-faults", "--"} + bench.host_for_prof({"say", "started"}));
  CHECK(outcome.status != 0);
  CHECK_THAT(outcome.out, !Contains("started"));
  CHECK_THAT(outcome.err, Contains("cannot be sampled on Windows"));
  std::filesystem::copy_file(source_path("tests/fixtures/linux-1.8.data"), bench / "prof.data");
  CHECK(events_report(bench, {}).row("faults::many").at("self_events").get<double>() == Approx(3000).epsilon(0.05));
}

TEST_CASE("hardware events give the known split where perf can count them, and are refused where it cannot",
          "[alone]") {
  need_tools({"perf"});
  const Workbench bench;
  const std::string by_perf = run({"perf", "stat", "-x,", "-e", "instructions,cycles", "true"}).err;
  if (by_perf.find("<not supported>") != std::string::npos) {
    CHECK_THAT(refusal_of(bench, bench.prof({"record", "-e", "instructions,cycles"})),
               Contains("needs hardware counters") || Contains("cannot sample"));
    return;
  }
  bench.record({"load", bench.plugin(), "run", "1"}, {"-e", "instructions,cycles"});
  const Report report = events_report(bench, {"--module", "plugin"}, "instructions");
  const auto total = [&](const char* name) { return report.row(name).at("total_events").get<double>(); };
  check_split(total("::six"), total("::three"), total("::one"), report.samples(), 0.05);
  CHECK(report.json.at("recording_events").get<double>() ==
        Approx(report.json.at("counted_events").get<double>()).epsilon(0.1));
  // BURN's loop has six instructions, four of them multiplications that take three to five cycles each.
  CHECK(report.row("::six").at("ipc").get<double>() == Approx(0.4).margin(0.2));
}

}  // namespace
}  // namespace prof::test
