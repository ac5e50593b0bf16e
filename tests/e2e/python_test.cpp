// Debian's Python. tests/peers has the other versions.

#include <filesystem>

#include "tests/support/catch.h"
#include "tests/support/managed_hosts.h"

namespace prof::test {
namespace {

TEST_CASE("Python functions that call a library 3 : 1 are at their places among its frames") {
  const Workbench bench;
  check_python_split(bench, debian_python);
  CHECK_THAT(bench.output({"annotate", "heavy"}), Contains("# the line of heavy"));
}

TEST_CASE("a Python function's name is never that of an earlier one at its address") {
  const Workbench bench;
  bench.output(Arguments{"record", "--python", "--"} + python_host(bench, debian_python, {"churn", "1"}));
  const Report report = bench.report({"--function", "plugin_round"});
  int made = 0;
  for (const Json& row : report.json.at("rows")) {
    const std::string name = row.at("function");
    if (!name.starts_with("made_")) continue;
    CHECK(row.at("line") == std::stoi(name.substr(name.find('_') + 1)));
    ++made;
  }
  CHECK(made > 25);
}

TEST_CASE("the waits of an attached Python process have its frames, in each thread") {
  need_ptrace_attach();
  const Workbench bench;
  Program host(python_host(bench, debian_python, {"block"}), bench.path());
  bench.output({"record", "--python", "--wall", "-d", "0.5", "-p", Workbench::pid_of(host)});
  bench.touch("end");
  CHECK(host.wait().status == 0);
  const auto stacks = bench.folded({"--time", "waiting", "--module", "[python]"});
  CHECK(share_with(stacks, "<module>;block;Waiter.__init__;Waiter.steps;wait_for_end") == Approx(0.5).margin(0.1));
  CHECK(share_with(stacks, "Thread.run;Waiter.__init__;Waiter.steps;block.<locals>.<lambda>") ==
        Approx(0.5).margin(0.1));
}

TEST_CASE("a forked Python child has its frames") {
  const Workbench bench;
  write_text(bench / "forks.py",
             "import os\ndef child(): sum(n for n in range(10**7))\nos.wait() if os.fork() else child()");
  bench.output({"record", "--python", "--", debian_python, "forks.py"});
  CHECK(share_with(bench.folded(), "<module>;child") > 0.7);
}

TEST_CASE("a recording says whether --python would have helped, or found nothing") {
  const Workbench bench;
  const Outcome without =
      bench.run_prof(Arguments{"record", "--"} + python_host(bench, debian_python, {"split", "0.2"}));
  CHECK_THAT(without.err, Contains("record with --python"));
  CHECK_THAT(bench.output({"report", "--view", "summary"}), Contains("record with --python"));

  const Outcome native = bench.record({"load", bench.plugin(), "run", "0.1"}, {"--python"});
  CHECK_THAT(native.err, Contains("--python found no sample") && Contains("Using ptrace"));
  CHECK(bench.run_prof({"record", "--python", "--sampler", "perf", "--", "true"}).status == 2);
}

TEST_CASE("a Python package's name chooses its extension modules") {
  const Workbench bench;
  std::filesystem::create_directories(bench / "site-packages/sound/core");
  std::filesystem::copy_file(bench.plugin(), bench / "site-packages/sound/core/_mix.so");
  bench.record({"load", bench / "site-packages/sound/core/_mix.so", "run", "0.2"});
  for (const char* package : {"sound", "sound.core"})
    CHECK(bench.report({"--module", package}).row("six").at("module") == "_mix.so");
}

}  // namespace
}  // namespace prof::test
