#include <regex>

#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {

TEST_CASE("gprof2dot finds the split in the gprof-cc export") {
  const Workbench bench;
  bench.record({"load", bench.plugin(), "run", "3"});
  bench.output({"export", "--format", "gprof-cc", "-o", "cc.txt"});
  const std::string graph = output_of({"gprof2dot", "-f", "axe", "cc.txt"}, bench.path());
  const auto percent = [&](const std::string& name) {
    std::smatch match;
    REQUIRE(std::regex_search(graph, match, std::regex("dsp::" + name + R"(\(unsigned int\)\\n([\d.]+)%)")));
    return std::stod(match.str(1));
  };
  check_split(percent("six"), percent("three"), percent("one"), 3000, 0.025);
}

TEST_CASE("gprof2dot reads cycles in the gprof-cc export") {
  const Workbench bench;
  write_text(
      bench / "prof.data",
      recording_of(profile_of({{"main;even;odd;even;leaf", 60}, {"main;even;odd", 30}, {"main;self;self", 10}})));
  bench.output({"export", "--format", "gprof-cc", "-o", "cc.txt"});
  const Outcome graph = run({"gprof2dot", "-f", "axe", "cc.txt"}, bench.path());
  CHECK_THAT(graph.err, !Contains("entry"));  // it always warns of its own edge weights
  CHECK_THAT(graph.out, Contains(R"(even\n90.00%)") && Contains(R"(leaf\n60.00%)"));
}

}  // namespace prof::test
