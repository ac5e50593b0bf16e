#include <filesystem>

#include "core/profile/latency.h"
#include "tests/e2e/counted_plugin.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

Arguments slower_than(const std::string& function, const std::string& threshold) {
  return {"--function", function, "--slower-than", threshold};
}

// On a busy machine an ordinary call can be slow too, by losing its CPU. It then has next to no samples.
void check_rarely_slow(const Workbench& bench, int calls) {
  const Report slow = bench.report(Arguments{"--view", "slow"} + slower_than("rarely_slow", "1ms"));
  CHECK(slow.json.at("functions").at(0).at("timed_calls") == calls);
  CHECK(slow.json.at("rows").size() >= static_cast<std::size_t>(calls / 200));
  CHECK(slow.json.at("rows").size() < static_cast<std::size_t>(calls / 10));

  // Only slow calls reach slow_path, and by a jump, so rarely_slow is not on its stacks.
  const Report inside = bench.report(slower_than("rarely_slow", "1ms"));
  const double samples = bench.report({"--module", "counted"}).sum("self_samples", "slow_path");
  CHECK(samples >= 20);
  CHECK(inside.sum("self_samples", "slow_path") == samples);
  CHECK(samples > 0.7 * inside.samples());
  CHECK(slow.sum("samples", "rarely_slow") == inside.samples());
}

TEST_CASE("a rare slow call is found with its samples on Windows", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  bench.record({"load", counted(bench), "use", "rarely_slow", "rounds", "40000"},
               {"--time-calls", "*counted*", "--function", "rarely_slow"});
  const double samples = bench.report().sum("self_samples", "slow_path");
  CHECK(samples >= 20);
  // A sample is dated only to within the stop that took it.
  CHECK(bench.report(slower_than("rarely_slow", "1ms")).sum("self_samples", "slow_path") > 0.8 * samples);
}

TEST_CASE("the rare slow calls of several threads are found, with all of their samples") {
  const Workbench bench;
  bench.record({"load", workload("libcounted.so"), "use", "rarely_slow", "parallel", "3", "2000"},
               Arguments{"--time-calls", "counted", "--function", "rarely_slow"} + each_kind_of_probe(bench));
  check_rarely_slow(bench, 6000);

  for (const char* view : {"hotspots", "top-down", "bottom-up", "gprof", "summary"}) {
    CAPTURE(view);
    CHECK_THAT(bench.output(Arguments{"report", "--view", view} + slower_than("rarely_slow", "1ms")),
               Contains("slow_path"));
  }
  CHECK(share_with(bench.folded(slower_than("rarely_slow", "1ms")), "slow_path") > 0.7);
  for (const char* format : {"gprof-cc", "gmon", "pprof", "firefox", "speedscope", "callgrind", "svg", "html"}) {
    CAPTURE(format);
    const Outcome outcome = bench.run_prof(Arguments{"export", "--format", format, "--module", "counted", "-o", "out"} +
                                           slower_than("rarely_slow", "1ms"));
    CHECK(outcome.status == 0);
    CHECK_THAT(outcome.err, Contains("of the 6000 timed calls"));
  }

  bench.output({"merge", "prof.data", "prof.data", "-o", "twice.data"});
  std::filesystem::rename(bench / "twice.data", bench / "prof.data");
  check_rarely_slow(bench, 12000);
}

TEST_CASE("slow calls in another PID namespace have the thread IDs of their samples") {
  const Workbench bench;
  need_root("to place uprobes");
  need_tools({"unshare"});
  const Arguments in_namespace{"unshare", "--pid", "--fork", "--mount-proc"};
  if (run(in_namespace + Arguments{"true"}).status != 0) skip("PID namespaces cannot be made here");
  // prof is in the outermost namespace, or in one between that and its target's.
  const Arguments outer = GENERATE_COPY(Arguments{}, in_namespace);
  Program recorder(
      outer +
          bench.prof(Arguments{"record", "--time-calls", "counted", "--function", "rarely_slow", "--"} + in_namespace +
                     bench.host_for_prof({"load", workload("libcounted.so"), "use", "rarely_slow", "run", "1.5"})),
      bench.path());
  REQUIRE(recorder.wait().status == 0);
  CHECK(bench.report(slower_than("rarely_slow", "1ms")).sum("self_samples", "slow_path") > 100);
}

TEST_CASE("of many calls only the slowest are kept, and a threshold below those is refused") {
  const Workbench bench;
  bench.record({"load", workload("libcounted.so"), "use", "steady", "rounds", "60000"},
               Arguments{"--time-calls", "counted", "--function", "steady"} + each_kind_of_probe(bench));
  CHECK(std::filesystem::file_size(bench / "prof.data") < 400'000);
  const Json function = bench.report({"--view", "slow", "--limit", "1"}).json.at("functions").at(0);
  CHECK(function.at("timed_calls") == 60000);
  CHECK(function.at("kept_calls") == 10000);
  const std::string lowest = function.at("lowest_threshold_us").dump() + "us";
  CHECK(bench.run_prof(Arguments{"report"} + slower_than("steady", lowest)).status == 0);
  const Outcome refused = bench.run_prof(Arguments{"report"} + slower_than("steady", "1us"));
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("would miss some") && Contains("use --slower-than"));
}

TEST_CASE("a call that is slow because it waits is shown as blocked, and not with the host's own waits") {
  const Workbench bench;
  Program host(bench.host({"load", workload("libwaiting.so"), "pid", "bursts", "100000"}));
  bench.output({"record", "-p", Workbench::pid_of(host), "-d", "2", "--wall", "--sampler", GENERATE("perf", "ptrace"),
                "--time-calls", "waiting", "--function", "plugin_round"});
  const Report slow = bench.report(Arguments{"--view", "slow"} + slower_than("plugin_round", "59ms"));
  const auto calls = static_cast<double>(slow.json.at("rows").size());
  REQUIRE(calls >= 3);
  CHECK(slow.sum("blocked_us", "plugin_round") / 1e6 == bench.about(calls * 0.06, 0.3));
  CHECK(slow.sum("running_us", "plugin_round") / 1e6 < calls * 0.01 + slow.stolen);
  const Report inside = bench.report(slower_than("plugin_round", "59ms"));
  const double waiting = inside.json.at("waiting_seconds");
  CHECK(waiting == bench.about(calls * 0.06, 0.3));
  // Under ptrace, a wait that prof finds late is taken to have begun at its look before.
  CHECK(inside.sum("total_waiting_seconds", "wait_for_disk") > 0.75 * waiting);
}

TEST_CASE("the guide's LADSPA plugin under sox is slow in one block of 500, for the reason that it gives") {
  const Workbench bench;
  need_tools({"sox"});
  bench.output({"record", "--time-calls", "lowpass", "--function", "run", "--", "sox", "--buffer", "256", "-n", "-n",
                "synth", "80", "pinknoise", "ladspa", workload("liblowpass.so")});
  const Arguments plugin{"--module", "lowpass"};
  const Report whole = bench.report(plugin);
  const Report inside = bench.report(plugin + slower_than("lowpass::run", "500us"));
  CHECK(whole.row("lowpass::run").at("calls") == 15000);
  CHECK(inside.json.at("slow_calls") >= 30);
  CHECK(whole.sum("total_seconds", "design_kernel") < 0.4 * whole.seconds());
  CHECK(inside.sum("total_seconds", "design_kernel") > 0.6 * inside.seconds());
  CHECK(inside.sum("total_seconds", "design_kernel") == Approx(whole.sum("total_seconds", "design_kernel")));
}

TEST_CASE("the filter for slow calls names what it lacks") {
  const Workbench bench;
  write_text(bench / "prof.data", recording_of(profile_of({{"main;f", 5}})));
  const auto check = [&](const Arguments& options, int status, const std::string& text) {
    const Outcome outcome = bench.run_prof(Arguments{"report"} + options);
    CHECK(outcome.status == status);
    CHECK_THAT(outcome.err, Contains(text));
  };
  check({"--slower-than", "1ms"}, 2, "needs --function");
  check(slower_than("f", "soon"), 2, "such as 500us");
  check(slower_than("f", "1ms"), 1, "record with --time-calls");
  check({"--view", "slow"}, 1, "record with --time-calls");
}

TEST_CASE("the page has a function's latency histogram, and its slow calls on the timeline") {
  const Workbench bench;
  need_tools({"chromium"});
  Profile profile = profile_of(
      {{"main;libfoo.so!rarely_slow", 100}, {"main;libfoo.so!slow_path", 20}, {"main;libfoo.so!rarely_slow", 100}});
  const TimedCall call{99500us, 20ms, 20'000'000, profile.threads[ThreadId{}].tid};
  const Latency latency{
      {{bucket_of(200'000), 999}, {bucket_of(call.duration_ns), 1}}, 220'000'000, call.duration_ns, 0, {call}};
  profile.calls = {
      .functions = {{.entry = profile.stacks[profile.samples[0].stack].frame, .calls = 1000, .latency = latency}},
      .intervals = {{0s, 1s}},
      .is_timed = true};
  write_text(bench / "prof.data", recording_of(profile));
  bench.output({"export", "--format", "html", "-o", "page.html"});
  const Outcome outcome = run(node_script("slow_calls_test.cjs", {bench / "page.html"}));
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE("the slow calls of a recording in format 1.3 can be read") {
  const Workbench bench;
  std::filesystem::copy_file(source_path("tests/fixtures/linux-1.3.data"), bench / "prof.data");
  const Report slow = bench.report({"--view", "slow", "--function", "six"});
  REQUIRE(slow.json.at("rows").size() == 600);
  CHECK(slow.json.at("rows")[0].at("duration_us") ==
        bench.report({"--view", "calls"}).row("six").at("latency_us").at("max"));
  CHECK(bench.report(slower_than("six", "0")).sum("self_samples", "six") == bench.report().sum("self_samples", "six"));
}

}  // namespace
}  // namespace prof::test
