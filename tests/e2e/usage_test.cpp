#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

ON_BOTH_SYSTEMS("prof prints its version, and every command's help has examples") {
  CHECK_THAT(bench.output({"--version"}), StartsWith("prof 0."));
  for (const std::string command :
       {"record", "top", "report", "annotate", "diff", "export", "symbols", "merge", "control", "ps", "doctor"}) {
    CHECK_THAT(bench.output({"--help"}), Contains("  " + command + ' '));
    CHECK_THAT(bench.output({command, "--help"}), Contains("Examples:") && Contains("prof " + command));
  }
}

ON_BOTH_SYSTEMS("bad input gets its cause, the next step and its exit status") {
  write_text(bench / "prof.data", recording_of(profile_of({{"main;libreverb.so!mix", 61}, {"main", 39}})));
  write_text(bench / "empty.data", recording_of(profile_of({})));
  write_text(bench / "perf.data", "PERFILE2" + std::string(100, '\0'));
  const std::vector<std::tuple<Arguments, int, std::string>> cases{
      {{"reprot"}, 2, "report"},
      {{"record"}, 2, "choose one target"},
      {{"record", "-F", "fast", "-p", "1"}, 2, "whole number"},
      {{"report", "--view", "topdown"}, 2, "choose from: top-down"},
      {{"report", "--group-by", "modul"}, 2, "choose from: module"},
      {{"report", "--from", "5", "--to", "2"}, 2, "no time between"},
      {{"report", "--module", "revrb"}, 1, "the recording has: libreverb.so (61%)"},
      {{"report", "--function", "mux"}, 1, "has: mix"},
      {{"report", "--from", "50"}, 1, "lasts 0.100 s"},
      {{"report", "missing.data"}, 1, "prof record"},
      {{"report", "perf.data"}, 1, "perf report"},
      {{"report", "empty.data"}, 1, "has no samples"},
      {{"report", "--view", "calls"}, 1, "--count-calls"},
      {{"annotate", "mix.cpp"}, 1, "the nearest are"},
      {{"export", "--format", "gmon"}, 2, "--module"},
      {{"export", "--format", "folded", "-o", "prof.data"}, 2, "replace the recording"},
      {{"diff", "prof.data"}, 2, "two recordings"},
      {{"diff", "prof.data", "prof.data", "--work", "1,0"}, 2, "above zero"}};
  for (const auto& [arguments, status, hint] : cases) {
    CAPTURE(arguments);
    const Outcome outcome = bench.run_prof(arguments);
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, StartsWith("error: ") && Contains(hint));
  }
}

TEST_CASE("colour and cutting are for a terminal, NO_COLOR is honoured, and a closed pipe is no error") {
  need_tools({"script"});
  const Workbench bench;
  Stacks stacks{{"main;" + std::string(150, 'x'), 500}};
  for (int index = 0; index < 3000; ++index) stacks.emplace_back("main;f" + std::to_string(index), 1);
  write_text(bench / "prof.data", recording_of(profile_of(stacks)));
  const auto at_terminal = [&](const std::string& variable, const std::string& arguments) {
    return run({"env", "-u", "NO_COLOR", "TERM=xterm", variable, "script", "-qec",
                "stty cols 90; " + build_path("prof") + ' ' + arguments, "/dev/null"},
               bench.path())
        .out;
  };
  CHECK_THAT(at_terminal("A=", "report --limit 2"),
             Contains("\x1b[") && Contains("x…x") && Contains("left out 3000 more rows"));
  CHECK_THAT(at_terminal("NO_COLOR=1", "report --limit 2"), !Contains("\x1b") && Contains("x…x"));
  CHECK_THAT(at_terminal("A=", "export --format pprof"), Contains("not written to a terminal"));
  CHECK_THAT(at_terminal("A=", "record -o live.data -- sleep 0.5"), Contains("samples, 0 lost"));
  CHECK_THAT(bench.output({"report"}), !Contains("\x1b") && Contains(std::string(150, 'x')));

  const Outcome piped =
      run({"bash", "-o", "pipefail", "-c", "\"$0\" report | head -1", build_path("prof")}, bench.path());
  CHECK(piped.status == 0);
  CHECK(piped.err.empty());
}

}  // namespace
}  // namespace prof::test
