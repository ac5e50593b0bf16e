// The flame graph and the ecosystem's formats, in their real readers.

#include <regex>

#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

void record_workers(const Workbench& bench) { bench.record({"load", bench.plugin(), "threads", "2", "0.75"}); }

TEST_CASE("the flame graph zooms and searches in Chromium") {
  need_tools({"chromium"});
  const Workbench bench;
  record_workers(bench);
  bench.output({"export", "--format", "svg", "--module", "plugin", "-o", "flame.svg"});
  const Outcome outcome = run(node_script("svg_test.cjs", {bench / "flame.svg"}));
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE("Go's pprof finds the split, with lines, inline frames and labels") {
  need_tools({"go"});
  const Workbench bench;
  record_workers(bench);
  bench.output({"export", "--format", "pprof", "-o", "p.pb.gz"});
  const auto pprof = [&](const Arguments& options) {
    return output_of(Arguments{"env", "HOME=" + bench.path(), "go", "tool", "pprof", "-symbolize=none", "-unit=ms"} +
                         options + Arguments{"p.pb.gz"},
                     bench.path());
  };
  const std::string top = pprof({"-top"});
  const auto total = [&](const std::string& name) {
    std::smatch match;
    REQUIRE(std::regex_search(top, match, std::regex(R"(([\d.]+)ms +[\d.]+% +dsp::)" + name)));
    return std::stod(match.str(1));
  };
  check_split(total("six"), total("three"), total("one"), 1500, 0.025);
  CHECK_THAT(top, Contains("dsp::inlined (inline)"));
  CHECK_THAT(pprof({"-top", "-lines"}),
             Contains("plugin.cpp:" + std::to_string(line_with("tests/workloads/plugin.cpp", "the line of six"))));
  CHECK_THAT(pprof({"-tags"}), Contains("worker") && Contains("host"));
}

TEST_CASE("the speedscope export fits its schema, and has the split in a profile for each thread") {
  const Workbench bench;
  record_workers(bench);
  bench.output({"export", "--format", "speedscope", "--module", "plugin", "-o", "s.json"});
  output_of(node_script("speedscope_test.cjs", {bench / "s.json"}));
  const Json file = Json::parse(read_text(bench / "s.json"));
  REQUIRE(file.at("profiles").size() == 2);
  std::map<std::string, double> times;
  for (const Json& thread : file.at("profiles")) {
    for (std::size_t index = 0; index < thread.at("samples").size(); ++index) {
      for (const std::size_t frame : thread.at("samples")[index])
        times[file.at("shared").at("frames").at(frame).at("name")] += thread.at("weights").at(index).get<double>();
    }
  }
  check_split(times["dsp::six(unsigned int)"], times["dsp::three(unsigned int)"], times["dsp::one(unsigned int)"], 1500,
              0.025);
}

ON_BOTH_SYSTEMS("markup in names stays text in the page and the flame graph") {
  need_tools({"chromium", "xmllint"});
  const std::string name = "</script>]]><img src=x onerror=alert(1)>\"'&;";
  Profile profile = profile_of({{"main;f", 5}});
  profile.symbols.begin()->second.symbols[SymbolId{1}] = {.name = name + "\xff\x01", .is_label = true};
  profile.threads[ThreadId{}].name = profile.info.command[0] = profile.modules[ModuleId{}].path = name;
  write_text(bench / "prof.data", recording_of(profile));
  for (const std::string format : {"html", "svg"}) {
    bench.output({"export", "--format", format, "-o", "out." + format});
    output_of(node_script("text_test.cjs", {bench / ("out." + format), name + "\\xff\\x01"}));
  }
  CHECK(run({"xmllint", "--noout", bench / "out.svg"}).status == 0);

  const std::string earlier = read_text(bench / "out.svg");
  CHECK(bench.run_prof({"export", "--format", "svg", "--from", "9", "-o", "out.svg"}).status == 1);
  CHECK(read_text(bench / "out.svg") == earlier);
}

}  // namespace
}  // namespace prof::test
