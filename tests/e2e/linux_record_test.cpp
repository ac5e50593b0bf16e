#include <csignal>
#include <filesystem>

#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

TEST_CASE("hundreds of short threads that start after attaching are each counted once") {
  const Workbench bench;
  Program host(
      bench.host({"load", bench.plugin(), "pid", "await", bench / "prof.data", "clock", "churn", "300", "clock"}));
  CHECK(bench.run_prof({"record", "-F", "2999", "-p", Workbench::pid_of(host)}).status == 0);
  const double clock = clock_in(host.wait().out);
  CHECK(bench.report().seconds() == bench.about(clock, 0.05));
}

TEST_CASE("attaching while threads come and go samples the others") {
  const Workbench bench;
  Program host(bench.host({"load", bench.plugin(), "sleepers", "300", "pid", "churn", "100000"}));
  bench.output({"record", "-p", Workbench::pid_of(host), "-d", "1"});
  const Report report = bench.report({"--module", "plugin"});
  CHECK(report.samples() > 50);
  CHECK(report.seconds() < 1.05 + report.stolen);
}

TEST_CASE("hard stacks are whole") {
  const auto [library, entry, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"stacks", "through_signal", ";through_signal;raise;"},
      {"stacks", "through_realigned", ";through_realigned;innermost"},
      {"stacks", "through_rbx", ";through_rbx;innermost"},
      {"stacks", "in_vdso", ";in_vdso"},
      {"stacks", "in_plt", ";in_plt"},
      {"stacks_lld", "in_plt", ";in_plt"},
      {"stacks_debug_frame", "plugin_round", ";plugin_round;innermost"},
      {"stacks_no_tables", "plugin_round", ";plugin_round;innermost"},
  }));
  CAPTURE(library, entry);
  const Workbench bench;
  bench.record({"load", workload("lib" + library + ".so"), "use", entry, "run", "0.3"});
  const auto stacks = bench.folded({"--function", entry});
  CHECK(share_with(stacks, expected) > 0.8);
  CHECK(share_with(stacks, ";main;") == 1);
  CHECK(bench.report().whole_share() > 0.98);
  if (entry == "through_signal") CHECK(share_with(stacks, ";handler;innermost") > 0.8);
}

TEST_CASE("a plugin's External time shows what it was spent in") {
  const Workbench bench;
  bench.record({"load", workload("libstacks.so"), "use", "in_libc", "run", "0.3"});
  const Report report = bench.report({"--module", "stacks"});
  CHECK(report.sum("external_seconds", "in_libc") > 0.9 * report.seconds());
  CHECK_THAT(bench.output({"report", "--module", "stacks", "--view", "top-down"}),
             Contains("memset") && Contains("[external]"));
}

TEST_CASE("a compiler's stacks are whole, and take under 200 bytes a sample") {
  need_tools({"clang++-19"});
  const Workbench bench;
  bench.output({"record", "--", "clang++-19", "-O2", "-c", source_path("tests/workloads/regex.cpp")});
  const Report report = bench.report();
  CHECK(report.whole_share() >= 0.95);
  CHECK(report.json.at("lost_samples") == 0);
  CHECK(static_cast<double>(std::filesystem::file_size(bench / "prof.data")) / report.samples() < 200);
  CHECK(report.has("llvm::InstCombinePass::run"));
}

TEST_CASE("an ordinary user can record, even with no locked memory to spare") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  const Outcome outcome = run(OrdinaryUser::command({"prlimit", "--memlock=0", "./prof", "record", "--", "./host",
                                                     "load", "./libplugin.so", "run", "1.5"}),
                              bench.path());
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("ulimit -l"));
  check_split(bench.report({"--module", "plugin"}), 0.04);
  CHECK(std::filesystem::status(bench / "prof.data").permissions() == static_cast<std::filesystem::perms>(0600));
}

// Attaches by the command's prof to an ordinary user's host, whose plugin has been replaced by another build.
void check_replaced_plugin(const Arguments& prof) {
  const Workbench bench;
  const OrdinaryUser user(bench);
  std::filesystem::copy_file(workload("libalpha.so"), bench / "other_build");
  Program host(OrdinaryUser::command({"./host", "load", "./libplugin.so", "delete", "libplugin.so", "copy",
                                      "other_build", "libplugin.so", "pid", "run", "600"}),
               bench.path());
  output_of(prof + Arguments{"record", "-p", Workbench::pid_of(host), "-d", "0.4"}, bench.path());
  const Report report = bench.report({"--module", "plugin"});
  CHECK_FALSE(report.has("alpha::"));
  CHECK(report.whole_share() > 0.98);
  CHECK(bench.report({"--module", "plugin", "--symbol-path", workload("")}).has("dsp::six"));
}

TEST_CASE("a mapped file that was replaced gives an ordinary user the old build's names, or none") {
  check_replaced_plugin(OrdinaryUser::command({"./prof"}));
}

TEST_CASE("a mapped file that was replaced gives root the old build's names") {
  need_root("to open a deleted file through /proc/PID/map_files");
  check_replaced_plugin({"./prof"});
}

TEST_CASE("two modules with one file name are kept apart") {
  const Workbench bench;
  for (const char* folder : {"a", "b"}) std::filesystem::create_directory(bench / folder);
  bench.record({"copy", bench.plugin(), "a/x.so", "copy", bench.plugin(), "b/x.so", "load", "a/x.so", "run", "0.2",
                "load", "b/x.so", "run", "0.4"});
  CHECK(bench.report({"--module", "b/x.so"}).seconds() == bench.about(0.4, 0.15));
  CHECK_THAT(bench.output({"report", "--module", "x.so"}), Contains("a/x.so") && Contains("b/x.so"));
}

TEST_CASE("a target that aborts has a profile all the same") {
  const Workbench bench;
  CHECK(run(Arguments{"prlimit", "--core=0"} +
                bench.prof(Arguments{"record", "--"} + bench.host({"load", bench.plugin(), "run", "0.2", "abort"})),
            bench.path())
            .status == 128 + SIGABRT);
  CHECK(bench.report().has("dsp::six"));
}

TEST_CASE("a command inherits prof's own signal mask and limits") {
  const Workbench bench;
  const Arguments command =
      GENERATE(Arguments{"grep", "-hE", "^(SigBlk|SigIgn|Max open files)", "/proc/self/status", "/proc/self/limits"},
               Arguments{"ls", "/proc/self/fd"});
  const Arguments limit{"prlimit", "--nofile=500:"};
  CHECK(output_of(limit + bench.prof(Arguments{"record", "--"} + command), bench.path()) == output_of(limit + command));
}

TEST_CASE("an ordinary user who names another user's process gets the cause and the next step") {
  need_root("to run processes as two users");
  const Workbench bench;
  const OrdinaryUser user(bench);
  Program host(bench.host({"pid", "sleep", "600"}));
  const Outcome denied = run(OrdinaryUser::command({"./prof", "record", "-p", Workbench::pid_of(host)}), bench.path());
  CHECK(denied.status == 1);
  CHECK_THAT(denied.err, Contains("EACCES") && Contains("sudo"));
}

TEST_CASE("what the system refuses gets its cause and the next step") {
  const Workbench bench;
  const Outcome too_fast = bench.run_prof({"record", "-F", "50000000", "--", "true"});
  CHECK(too_fast.status == 125);
  CHECK_THAT(too_fast.err, Contains("kernel.perf_event_max_sample_rate"));

  const Outcome full = bench.run_prof({"record", "-o", "/dev/full", "--", "true"});
  CHECK(full.status == 125);
  CHECK_THAT(full.err, Contains("No space left") && Contains("free some space"));
  CHECK_FALSE(std::filesystem::exists(bench / "prof.data"));
}

TEST_CASE("a disk that fills in mid-recording leaves the command running and the samples so far") {
  const Workbench bench;
  const Outcome outcome = run(
      Arguments{"prlimit", "--fsize=6000"} +
          bench.prof(Arguments{"record", "--"} + bench.host({"load", bench.plugin(), "run", "2.5", "say", "finished"})),
      bench.path());
  CHECK(outcome.status == 125);
  CHECK_THAT(outcome.out, Contains("finished"));
  CHECK(bench.report().samples() > 50);
}

TEST_CASE("prof replaces a link at its output, and does not follow it") {
  const Workbench bench;
  write_text(bench / "precious", "keep");
  for (const char* name : {"prof.data", "prof.data.old"}) std::filesystem::create_symlink("precious", bench / name);
  bench.record({});
  CHECK(read_text(bench / "precious") == "keep");
}

}  // namespace
}  // namespace prof::test
