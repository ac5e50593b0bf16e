// The tests' own guards: that a skip is never taken for a pass, and that prof's report of a bug is never an answer.
// Each runs one of the hidden cases below in a second copy of this program.

#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

TEST_CASE("hidden: lacks a tool", "[.]") {
  run({"no-such-tool"});
  FAIL("it went on");
}

TEST_CASE("hidden: fails and then skips", "[.]") {
  FAIL_CHECK("on purpose");
  skip("on purpose");
}

TEST_CASE("hidden: is told of a bug", "[.]") {
  CHECK(run({"sh", "-c", R"(echo "error: $0" >&2; exit 1)", bug_report}).status == 1);
}

Outcome run_hidden(const std::string& name, const Arguments& variables = {}) {
  return run(Arguments{"env", "-u", "PROF_FAIL_ON_SKIP"} + variables +
             Arguments{build_path("tests/e2e_tests"), "hidden: " + name});
}

TEST_CASE("a test that lacks a tool is skipped with the reason, and in CI fails") {
  const Outcome skipped = run_hidden("lacks a tool");
  CHECK(skipped.status == skipped_status);
  CHECK_THAT(skipped.out, Contains("SKIPPED: hidden: lacks a tool: no-such-tool is not on PATH"));

  const Outcome in_ci = run_hidden("lacks a tool", {"PROF_FAIL_ON_SKIP=1"});
  CHECK(in_ci.status == 1);
  CHECK_THAT(in_ci.out, Contains("PROF_FAIL_ON_SKIP is set") && !Contains("it went on"));
}

TEST_CASE("a skip does not hide an earlier failure") { CHECK(run_hidden("fails and then skips").status == 1); }

TEST_CASE("a test fails if prof reports a bug of its own, whatever the test expected") {
  const bool prof_has_these_words = read_text(build_path("prof")).find(bug_report) != std::string::npos;
  CHECK(prof_has_these_words);
  // Its output quotes the report, which would fail this test too.
  const Outcome outcome =
      run({"sh", "-c", R"("$0" "hidden: is told of a bug" | grep -c 'met a bug')", build_path("tests/e2e_tests")});
  CHECK(outcome.out == "1\n");
}

}  // namespace
}  // namespace prof::test
