// `prof diff` with several runs, and the flame graphs of it and of `prof export`.

#include <fmt/core.h>

#include <filesystem>

#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;

// Three runs a side, in which `mix` goes from 0.4 to 0.8 s, `old` goes away and `steady` stays at 0.6 s.
void write_runs(const Workbench& bench) {
  for (const int run : {1, 2, 3}) {
    const int noise = 10 * (run - 2);
    const Stacks before{
        {"main;libfoo.so!mix(int)", 400 + noise}, {"main;libfoo.so!steady", 600 + noise}, {"main;libfoo.so!old", 100}};
    const Stacks after{{"main;libfoo.so!mix(int)", 800 + noise}, {"main;libfoo.so!steady", 600 + noise}};
    write_text(bench / ("old" + std::to_string(run) + ".data"), recording_of(profile_of(before)));
    write_text(bench / ("new" + std::to_string(run) + ".data"), recording_of(profile_of(after)));
  }
}

Arguments diff_of_runs(const Arguments& options) {
  return Arguments{"diff", "--before", "old*.data", "--after", "new?.data"} + options;
}

void check_in_browser(const std::string& script, const Arguments& arguments) {
  need_tools({"chromium"});
  const Outcome outcome = run(node_script(script, arguments));
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE("diff of several real runs finds a rebuild's slowdown, within its interval") {
  const Workbench bench;
  for (const std::string run : {"1", "2", "3", "4", "5"}) {
    for (const auto& [side, library] : {std::pair("old", "libplugin.so"), std::pair("new", "libslower.so")})
      bench.record({"copy", workload(library), "libx.so", "load", "./libx.so", "rounds", "1000"},
                   {"-o", side + run + ".data"});
  }
  const Outcome outcome = bench.run_prof(diff_of_runs({"--module", "libx", "--format", "json", "--fail-above", "5"}));
  CHECK(outcome.status == 3);
  const Json result = Json::parse(outcome.out);
  // 6 : 3 : 1 became 12 : 3 : 1. One interval in twenty misses, so this allows twice its width more on each side.
  const double width = result.at("change_high_percent").get<double>() - result.at("change_low_percent").get<double>();
  CHECK(result.at("change_percent").get<double>() == Approx(60).margin(2 * width));
  CHECK(result.at("rows").at(0).at("function") == "dsp::six(unsigned int)");
}

ON_BOTH_SYSTEMS("diff takes several runs a side, by name or by wildcard") {
  write_runs(bench);
  const std::string text = bench.output(diff_of_runs({"--module", "foo"}));
  CHECK_THAT(text, StartsWith("libfoo.so: 1.100 s before, 1.400 s after: +0.300 s (+27.3%; 95% interval +") &&
                       Contains("significantly slower\nMeans of 3 runs before (standard deviation 1.8%)"));
  CHECK(bench.output({"diff", "--after", "new1.data", "new2.data", "new3.data", "--module", "foo", "--before",
                      "old1.data", "--before", "old2.data", "old3.data"}) == text);
  for (const std::string run : {"1", "2", "3"}) {
    fs::create_directories(bench / ("läufe/" + run));
    fs::copy_file(bench / ("old" + run + ".data"), bench / ("läufe/" + run + "/prof.data"));
  }
  const char* in_folders = bench.is_wine() ? R"(läufe\*\PROF.d*)" : "läufe/*/prof.data";
  CHECK(bench.output({"diff", "--before", in_folders, "--after", "new*", "--module", "foo"}) == text);

  const Outcome twice = bench.run_prof(diff_of_runs({"new1.data", "--module", "foo"}));
  CHECK(twice.out == text);
  CHECK_THAT(twice.err, Contains("'new1.data' is given twice, and counts once"));
  CHECK(bench.run_prof(diff_of_runs({"--fail-above", "20"})).status == 3);
  CHECK(bench.run_prof(diff_of_runs({"--fail-above", "30"})).status == 0);
}

TEST_CASE("diff's JSON and CSV have the intervals and the runs") {
  const Workbench bench;
  write_runs(bench);
  const auto json = [&](const Arguments& options) {
    return Json::parse(bench.output(diff_of_runs(options + Arguments{"--format", "json"})));
  };
  const Json result = json({});
  CHECK(result.at("noise") == "runs");
  CHECK(result.at("before_deviation_seconds").get<double>() == Approx(0.02));
  CHECK(result.at("after_runs").at(2) ==
        Json{{"file", "new3.data"}, {"work", 1}, {"seconds", 1.42}, {"samples", 1420}});
  const Json& mix = result.at("rows").at(0);
  CHECK(mix.at("change_low_percent").get<double>() == Approx(75).margin(10));
  CHECK(mix.at("total").at("change_high_percent").get<double>() > 100);
  CHECK(result.at("rows").at(1).at("sampled_runs_after") == 0);

  CHECK(json({"--work", "11,14"}).at("change_percent").get<double>() == Approx(0).margin(1e-6));
  const Json per_run = json({"--work", "108,110,112,138,140,142"});
  CHECK(per_run.at("after_seconds").get<double>() == Approx(0.01));
  CHECK(per_run.at("after_deviation_seconds").get<double>() == Approx(0).margin(1e-8));

  bench.output(diff_of_runs({"-o", "OUT.CSV"}));
  CHECK_THAT(
      read_text(bench / "OUT.CSV"),
      StartsWith("function,module,file,status,before_seconds,after_seconds,change_seconds,change_percent,significant,"
                 "total_before_seconds,total_after_seconds,total_change_seconds,total_change_percent,"
                 "total_significant,calls_before,calls_after,calls_complete,change_low_percent,"));
}

ON_BOTH_SYSTEMS("a bare diff compares the last two recordings, and claims only what one run a side supports") {
  write_runs(bench);
  fs::copy_file(bench / "new2.data", bench / "prof.data");
  CHECK_THAT(bench.run_prof({"diff"}).err, Contains("there is no prof.data.old"));
  fs::copy_file(bench / "old2.data", bench / "prof.data.old");
  CHECK_THAT(bench.output({"diff"}),
             StartsWith("All: 1.100 s before, 1.400 s after: +0.300 s (+27.3%), beyond sampling noise") &&
                 Contains("--before") && !Contains("significant"));
  const Json result = Json::parse(bench.output({"diff", "--format", "json"}));
  CHECK(result.at("noise") == "sampling");
  CHECK(result.at("change_low_percent").is_null());

  Profile other = profile_of({{"main", 5}});
  other.info.command = {"ls"};
  write_text(bench / "prof.data.old", recording_of(other));
  CHECK_THAT(bench.run_prof({"diff"}).err, Contains("the earlier recording is of 'ls'"));
}

TEST_CASE("diff refuses what it cannot do, and says what to do") {
  const Workbench bench;
  write_runs(bench);
  const std::vector<std::tuple<Arguments, int, std::string>> cases{
      {{"diff", "old1.data", "old2.data", "new1.data"}, 2, "say which side each is on"},
      {{"diff", "old*.data", "new1.data"}, 2, "was given 4"},
      {{"diff", "--before", "old1.data", "old2.data"}, 2, "both --before and --after"},
      {{"diff", "old1.data", "--after", "new1.data"}, 2, "'old1.data' follows neither"},
      {{"diff", "--before", "*.data", "--after", "new*.data"}, 2, "'new1.data' is on both sides"},
      {{"diff", "--before", "none*", "--after", "new1.data"}, 1, "no file matches 'none*'"},
      {diff_of_runs({"--work", "1,2,3"}), 2, "one for each of the 6 runs"},
      {diff_of_runs({"--limit", "3", "-o", "out.svg"}), 2, "--format html"},
      {diff_of_runs({"-o", "out.png"}), 2, "add --format"},
      {diff_of_runs({"--format", "svg", "-o", "new3.data"}), 2, "would replace"}};
  for (const auto& [arguments, status, hint] : cases) {
    CAPTURE(arguments);
    const Outcome outcome = bench.run_prof(arguments);
    CHECK(outcome.status == status);
    CHECK_THAT(outcome.err, StartsWith("error: ") && Contains(hint));
  }
}

ON_BOTH_SYSTEMS("the differential flame graph colours, zooms and searches in Chromium, alone and in its page") {
  write_runs(bench);
  for (const std::string file : {"out.svg", "out.html"}) {
    CHECK(bench.run_prof(diff_of_runs({"new1.data", "-o", file, "--fail-above", "5"})).status == 3);
    check_in_browser("diff_test.cjs", {bench / file});
  }
  CHECK_THAT(bench.output(diff_of_runs({"--format", "html", "--limit", "1", "--full-names"})),
             Contains("--limit left out 3 more functions") && Contains("<td>mix(int)</td>"));
}

TEST_CASE("markup in names stays text in the differential flame graph") {
  need_tools({"xmllint"});
  const Workbench bench;
  const std::string name = "</script>]]><img src=x onerror=alert(1)>\"'&;";
  Profile profile = profile_of({{"main;f", 5}});
  profile.symbols.begin()->second.symbols[SymbolId{1}] = {.name = name + "\xff\x01", .is_label = true};
  const std::string file = "<img src=x onerror=alert(2)>";
  write_text(bench / file, recording_of(profile));
  for (const std::string output : {"out.html", "out.svg"}) {
    bench.output({"diff", file, file, "-o", output});
    check_in_browser("text_test.cjs", {bench / output, name + "\\xff\\x01"});
  }
  CHECK(run({"xmllint", "--noout", bench / "out.svg"}).status == 0);
}

ON_BOTH_SYSTEMS("the flame graph's search counts frames that are too narrow to draw") {
  // `scattered` has 1.3% of the time, in 130 frames of 0.01% each.
  Stacks stacks{{"main;work(Hidden const&)", 9870}};
  for (int caller = 0; caller < 130; ++caller)
    stacks.emplace_back("main;caller" + std::to_string(caller) + ";scattered;scattered_part", 1);
  write_text(bench / "prof.data", recording_of(profile_of(stacks)));
  bench.output({"export", "--format", "svg", "-o", "out.svg"});
  check_in_browser(
      "svg_search_test.cjs",
      {bench / "out.svg", "SCATTERED", "Found in 1.3% of the CPU time (0.130 s). Outlined frames call", "caller129",
       "Found in 0.01% ", "sca…part", "Found in 1.3% ", "Hidden", "No name matches", "all", "Found in 1.3% "});
}

TEST_CASE("the flame graph's search agrees with the report on a Windows recording, and says when it is of waiting") {
  const Workbench bench;
  fs::copy_file(source_path("tests/fixtures/windows-1.3.data"), bench / "prof.data");
  const auto [kind, function, time_name] = GENERATE(table<std::string, std::string, std::string>(
      {{"running", "dsp::six", "CPU time"}, {"waiting", "NtDelayExecution", "waiting time"}}));
  bench.output({"export", "--format", "svg", "--time", kind, "-o", "out.svg"});
  const double seconds = bench.report({"--time", kind}).row(function).at("total_seconds");
  check_in_browser("svg_search_test.cjs", {bench / "out.svg", "", "width is " + time_name, function,
                                           fmt::format("of the {} ({:.3f} s)", time_name, seconds)});
}

}  // namespace
}  // namespace prof::test
