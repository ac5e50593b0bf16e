// What people type because other tools taught them to.

#include <filesystem>

#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

void write_recording(const Workbench& bench, const std::string& name) {
  write_text(
      bench / name,
      recording_of(profile_of({{"main;liba.so!mix", 600}, {"main;libb.so!Gain", 300}, {"main;x,y.so!odd", 100}})));
}

ON_BOTH_SYSTEMS("help is there however it is asked for") {
  const std::string help = bench.output({"--help"});
  for (const char* word : {"help", "/?", "-?"}) CHECK(bench.output({word}) == help);
  CHECK(bench.run_prof({}).out == help);
  CHECK(bench.output({"help", "record"}) == bench.output({"record", "--help"}));
  CHECK(bench.output({"record", "/?"}) == bench.output({"record", "--help"}));
}

ON_BOTH_SYSTEMS("report takes perf's spellings, units and lists") {
  write_recording(bench, "a.data");
  const std::string plain =
      bench.output({"report", "a.data", "--module", "a", "--module", "b", "--limit", "1", "--to", "0.8"});
  CHECK(bench.output({"report", "-i", "a.data", "-m", "a,b", "-n", "1", "--to", "800ms", "--stdio", "-g",
                      "graph,0.5"}) == plain);
  CHECK(bench.output({"report", "-g", "a.data", "-m", "a, b", "-n1", "--to=0.8s", "-o", "r.txt"}).empty());
  CHECK(read_text(bench / "r.txt") == plain);
  CHECK_THAT(bench.output({"report", "a.data", "-n", "--stdio"}), Contains("Samples") && Contains("    600  "));
  CHECK_THAT(bench.output({"report", "a.data", "-m", "x,y.so"}), Contains("odd"));
  bench.output({"report", "a.data", "-o", "r.json"});
  CHECK(Json::parse(read_text(bench / "r.json")).at("samples") == 1000);
  CHECK(bench.output({"annotate", "mix", "-i", "a.data"}) == bench.output({"annotate", "a.data"}));
  CHECK(bench.output({"export", "-i", "a.data", "--format", "folded"}) ==
        bench.output({"export", "a.data", "--format", "folded"}));
}

ON_BOTH_SYSTEMS("report --sort orders the rows before --limit cuts them, and one module is named once") {
  write_recording(bench, "prof.data");
  const auto first = [&](const char* order) {
    return bench.report({"--sort", order, "--limit", "1"}).json.at("rows").at(0).at("function");
  };
  CHECK(first("self") == "mix");
  CHECK(first("total") == "main");
  CHECK(first("name") == "Gain");
  for (const char* view : {"hotspots", "top-down", "bottom-up"}) {
    const std::string text = bench.output({"report", "-m", "a", "--view", view});
    CHECK(text.find("liba.so") == text.rfind("liba.so"));
  }
}

ON_BOTH_SYSTEMS("a habit that cannot work gives the command that does") {
  write_recording(bench, "prof.data");
  write_recording(bench, "other.data");
  const std::vector<std::tuple<Arguments, int, std::string>> cases{
      {{"record", "1234"}, 127, "prof record -p 1234"},
      {{"top", "1234"}, 127, "prof top -p 1234"},
      {{"record", "--", "foo.dll"}, 127, "prof record --module foo.dll"},
      {{"record", "--", bench.plugin()}, 126, "prof record --module "},
      {{"record", "--off-cpu", "-p", "1"}, 2, "--wall"},
      {{"record", "--count-calls", "--", "host"}, 2, "--count-calls foo"},
      {{"record", "-p", "1", "-d", "2 weeks"}, 2, "500ms"},
      {{"record", "-p", "1", "--timeout", "1"}, 2, "--name or --module"},
      {{"record", "--module", "absent", "--timeout", "200ms"}, 1, "within --timeout 200ms"},
      {{"record", "-ag", "--", "sleep", "5"}, 2, "-d 5"},
      {{"top", "-a", "--to", "1", "--delay", "2"}, 2, "no time after --delay"},
      {{"export", "--format", "folded", "-o", "other.data"}, 2, "would replace a recording"},
      {{"diff", "prof.data", "prof.data", "--format", "csv", "-o", "other.data"}, 2, "would replace a recording"},
      {{"flamegraph"}, 2, "prof export -o flame.svg"},
      {{"report", "--sort", "dso,symbol"}, 2, "--group-by module,function"},
      {{"report", "--sort", "calls"}, 1, "--count-calls"},
      {{"report", "--sort", "name", "--view", "gprof"}, 2, "hotspots and calls"},
      {{"report", "-o", "flame.svg"}, 2, "`prof export` writes"},
      {{"report", "-o", "other.data"}, 2, "prof report other.data"},
      {{"report", "prof.data", "-i", "other.data"}, 2, "excludes"},
      {{"report", "-m", "a,absent"}, 1, "no module matches 'absent'"},
      {{"top", "-a", "--function", "f", "--slower-than", "1ms"}, 2, "--time-calls"}};
  for (const auto& [arguments, status, hint] : cases) {
    CAPTURE(arguments);
    const Outcome outcome = bench.run_prof(arguments);
    CHECK(outcome.status == status);
    CHECK_THAT(outcome.err, Contains(hint));
  }
  CHECK(read_text(bench / "prof.data") == read_text(bench / "other.data"));
  std::filesystem::rename(bench / "prof.data", bench / "perf.data");
  CHECK_THAT(bench.run_prof({"report"}).err, Contains("perf report"));
}

TEST_CASE("a command needs no --, and prof's options after it keep their meaning") {
  const Workbench bench;
  const auto echoed = [&](const Arguments& words) {
    return bench.output(Arguments{"record", "-g", "--call-graph", "dwarf,8192", "echo", "x"} + words);
  };
  CHECK(echoed({"-l", "-o", "a", "--", "b"}) == "x -l -o a -- b\n");
  CHECK(echoed({"-a"}) == "x -a\n");
  CHECK(echoed({"-m", "json.tool", "-g"}) == "x -m json.tool -g\n");
  CHECK(echoed({"-F", "text"}) == "x -F text\n");
  CHECK(echoed({"--", "-l"}) == "x -l\n");
  CHECK(echoed({"[1,2]", "[]", "++"}) == "x [1,2] [] ++\n");
  CHECK(echoed({"-d", "1m", "--kill"}) == "x\n");
  CHECK(bench.output({"record", "-gF", "99", "-o", "a.data", "echo", "x", "-o", "a.out"}) == "x -o a.out\n");
  CHECK_THAT(bench.run_prof({"record", "echo", "--count-calls", "--module", "m"}).err,
             Contains("--count-calls goes to echo"));
  const Outcome late = bench.run_prof({"record", "echo", "x", "-o", "late.data"});
  CHECK(late.out == "x\n");
  CHECK_THAT(late.err, Contains("prof takes -o for itself") && Contains("wrote late.data"));
}

ON_BOTH_SYSTEMS("a bare --count-calls takes its module from --module, and --sort calls has functions with no samples") {
  const Outcome recorded = bench.record({"load", bench.plugin(), "rounds", "50"},
                                        {"-F", "1", "--count-calls", "--module", "absent," + bench.plugin_name()});
  CHECK_THAT(recorded.err, Contains("no sampled process had absent loaded"));
  CHECK(bench.report({"--sort", "calls"}).json.at("rows").at(0).at("calls") == 50);
}

TEST_CASE("an option that has no effect says so") {
  const Workbench bench;
  write_recording(bench, "prof.data");
  CHECK_THAT(run(Arguments{"env", "BROWSER=true"} + bench.prof({"report", "--open", "--limit", "3"}), bench.path()).err,
             Contains("--limit has no effect"));
  CHECK_THAT(bench.run_prof({"report", "--source-path", "."}).err, Contains("no effect"));
}

}  // namespace
}  // namespace prof::test
