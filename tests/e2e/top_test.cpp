#include <fstream>

#include "tests/support/workbench.h"

namespace prof::test {
namespace {

std::size_t count_of(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

ON_BOTH_SYSTEMS("top prints a table at each interval, and the last has the split") {
  const std::string tables = bench.output(Arguments{"top", "--module", bench.plugin_name(), "--interval", "200ms",
                                                    "--window", "1m", "--format", "json", "--"} +
                                          bench.host_for_prof({"load", bench.plugin(), "run", "1.5"}));
  CHECK(count_of(tables, "\"schema\"") >= 2);
  check_split(Report{Json::parse(tables.substr(tables.rfind('{', tables.rfind("\"schema\""))))}, 0.05);
}

ON_BOTH_SYSTEMS("top attaches, takes report's filters, and fails if they never match") {
  need_ptrace_attach();
  Program host(bench.host({"load", bench.plugin(), "pid", "bursts", "100000"}), bench.path());
  const Arguments top{"top", "-p", Workbench::pid_of(host), "-d", "1s"};
  const std::string text = bench.output(top + Arguments{"--function", "six", "-m", bench.plugin_name()});
  CHECK_THAT(text.substr(text.rfind("prof top: ")), Contains("::six") && !Contains("three") && !Contains("\x1b"));
  const Outcome missing = bench.run_prof(top + Arguments{"--module", "absent"});
  CHECK(missing.status == 1);
  CHECK_THAT(missing.out, Contains("nothing to show"));
  CHECK_THAT(missing.err, Contains("no module matches 'absent'"));
  CHECK(host.is_running());
}

TEST_CASE("top ends when the reader of its tables has gone") {
  need_ptrace_attach();
  const Workbench bench;
  Program host(bench.host({"load", bench.plugin(), "pid", "bursts", "100000"}), bench.path());
  CHECK(run({"bash", "-o", "pipefail", "-c", R"("$0" top -p "$1" --interval 0.1 | head -1)", build_path("prof"),
             Workbench::pid_of(host)})
            .status == 0);
  CHECK(host.is_running());
}

TEST_CASE("on a terminal, top's keys sort, pause and quit, and it follows the size") {
  need_ptrace_attach();
  need_tools({"script", "stty"});
  const Workbench bench;
  Program host(bench.host({"load", bench.plugin(), "pid", "bursts", "100000"}), bench.path());
  output_of({"mkfifo", "keys"}, bench.path());
  const std::string command = "stty cols 100 rows 30; tty > tty; " + build_path("prof") +
                              " top -m plugin --interval 0.1 -p " + Workbench::pid_of(host) +
                              "; echo status $?; stty -a";
  Program top({"bash", "-c", R"(TERM=xterm exec script -qfec "$0" /dev/null <> keys)", command}, bench.path());
  const auto press = [&](const auto& key) { std::ofstream(bench / "keys") << key; };
  top.wait_for_output("dsp::three");
  top.wait_for_output("q quits");
  press("t\x1bOQ");  // F2 ends in a Q
  top.wait_for_output(", by total");
  // What a shell does at Ctrl-Z.
  output_of({"bash", "-c", "stty -F \"$(cat tty)\" icanon echo"}, bench.path());
  press('n');
  top.wait_for_output(", by name");
  press(' ');
  top.wait_for_output(", paused");

  // Only a new size makes it draw now, and five rows have the keys in the fifth.
  output_of({"bash", "-c", "stty -F \"$(cat tty)\" rows 5"}, bench.path());
  top.wait_for_output("\x1b[5H\x1b[Jsort by");
  const std::string drawn = top.out();
  const std::string paused = drawn.substr(drawn.find(", paused"));
  CHECK(paused.find("dsp::six") < paused.find("dsp::three"));
  CHECK(paused.find("dsp::three") < paused.find("plugin_round"));
  press('q');
  CHECK_THAT(top.wait().out, Contains("status 0") && Contains(" icanon") && Contains(" echo "));
  CHECK(host.is_running());
}

}  // namespace
}  // namespace prof::test
