// Code that a Linux process makes at run time.

#include <unistd.h>

#include <filesystem>

#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a hot function under Node is named on a whole stack, or the switch for that is") {
  need_tools({"node"});
  const Workbench bench;
  const std::string script =
      "function hotSpot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) % 1000003; return s; }"
      "let t = 0; for (let i = 0; i < 3000; i++) t += hotSpot(30000); console.log(process.pid);";
  const Outcome named = bench.run_prof({"record", "--", "node", "--perf-basic-prof", "-e", script});
  std::filesystem::remove("/tmp/perf-" + std::to_string(std::stoi(named.out)) + ".map");
  const auto stacks = bench.folded({"--module", "jit"});
  CHECK(share_with(stacks, "hotSpot") > 0.8);
  CHECK(share_with(stacks, "[truncated]") < 0.05);
  CHECK_THAT(bench.run_prof({"record", "--", "node", "-e", script}).err, Contains("--perf-basic-prof"));
}

// Whether prof names generated code from a perf map that this user wrote, and then perhaps gave away.
bool reads_perf_map(std::optional<uid_t> new_owner) {
  const Workbench bench;
  Program host(bench.host({"load", bench.plugin(), "through-jit", "pid", "run", "600"}));
  const std::string pid = Workbench::pid_of(host);
  const std::string map = "/tmp/perf-" + pid + ".map";
  write_text(map, "no line\n1000 7fffffffffff made_at_run_time\n");
  if (new_owner) CHECK(chown(map.c_str(), *new_owner, *new_owner) == 0);
  const Outcome outcome = bench.run_prof({"record", "-p", pid, "-d", "0.3"});
  std::filesystem::remove(map);
  CHECK(outcome.status == 0);
  return bench.report().has("made_at_run_time");
}

TEST_CASE("a perf map is read if it belongs to the target's user") { CHECK(reads_perf_map(std::nullopt)); }

TEST_CASE("a perf map is not read if it belongs to another user") {
  need_root("to give a file away");
  CHECK_FALSE(reads_perf_map(12345));
}

TEST_CASE("Node's jitdump gives a hot function its lines") {
  need_tools({"node"});
  const Workbench bench;
  write_text(bench / "hot.js", R"(function hotSpot(n) {
    let s = 0;
    for (let i = 0; i < n; i++) s = (s * 31 + i) % 1000003;  // the hot line
    return s;
  }
  for (let i = 0; i < 3000; i++) hotSpot(30000);)");
  bench.output({"record", "--", "node", "--perf-prof", "--perf-prof-unwinding-info", "--no-turbo-inlining", "hot.js"});
  const Report lines = bench.report({"--module", "jit", "--group-by", "function,line"});
  const Json& hottest = lines.json.at("rows").at(0);
  CHECK_THAT(hottest.at("function").get<std::string>(), Contains("hotSpot"));
  CHECK(hottest.at("line") == 3);
  CHECK(lines.whole_share() > 0.95);
  CHECK_THAT(bench.output({"annotate", hottest.at("function")}), Contains("// the hot line"));
}

TEST_CASE("when an address is reused, earlier samples keep the earlier name") {
  const std::string mode = GENERATE("map", "dump");
  const std::string sampler = GENERATE("perf", "ptrace");
  CAPTURE(mode, sampler);
  const Workbench bench;
  const std::string pid = bench.output({"record", "--sampler", sampler, "--", workload("small_jit"), mode});
  fs::remove("/tmp/perf-" + std::to_string(std::stoi(pid)) + ".map");
  bench.output({"merge", "prof.data", "prof.data", "-o", "twice.data"});
  for (const char* file : {"prof.data", "twice.data"}) {
    CAPTURE(file);
    const auto stacks = bench.folded({file, "--module", "small_jit", "--module", "jit"});
    // A perf map has no times, so the samples around the change have neither name.
    const double doubtful = share_with(stacks, "[being replaced]");
    CHECK(doubtful <= (mode == "map" ? 0.25 : 0));
    // For a tenth of a second after a library is loaded, the ptrace sampler looks only for more libraries.
    const double cut = share_with(stacks, "[truncated]");
    CHECK(cut < (sampler == "perf" ? 0.02 : 0.5));
    // If a busy machine keeps prof from looking until the program has ended, its last moments are unseen.
    const Report report = bench.report({file});
    const double margin = 0.05 + doubtful + report.unseen() / report.seconds();
    CHECK(share_with(stacks, ";first;") + cut == Approx(0.75).margin(margin));
    CHECK(share_with(stacks, ";second;") == Approx(0.25).margin(margin));
    CHECK(share_with(stacks, ";first;(anonymous namespace)::callee_of_second") == 0);
    CHECK(share_with(stacks, ";second;(anonymous namespace)::callee_of_first") == 0);
  }
  if (mode == "map") return;
  const Report lines = bench.report({"--module", "jit", "--group-by", "function,line"});
  CHECK(lines.json.at("rows").at(0).at("line") == 11);
  CHECK(lines.json.at("rows").at(1).at("line") == 21);
}

TEST_CASE("the earlier names of a recording in format 1.4 can be read") {
  const Workbench bench;
  const Report report =
      bench.report({source_path("tests/fixtures/linux-1.4.data"), "--time", "running", "--module", "jit"});
  CHECK(report.row("first").at("total_seconds").get<double>() == Approx(0.6).margin(0.02));
  CHECK(report.row("second").at("total_seconds").get<double>() == Approx(0.2).margin(0.02));
}

TEST_CASE("a damaged jitdump is named in the report, and costs native code nothing") {
  const Workbench bench;
  bench.output({"record", "--", workload("small_jit"), "damaged"});
  CHECK_THAT(bench.output({"report"}), Contains(".dump: it is damaged at byte"));
  CHECK(bench.report().row("callee_of_second").at("total_seconds").get<double>() > 0.1);
}

// tests/workloads/managed/Host.java, once it has warmed up.
class Jvm {
 public:
  Jvm(const Workbench& bench, const Arguments& options)
      : bench_(bench),
        program_(Arguments{"java", "-XX:+PreserveFramePointer", "-XX:-Inline", "-XX:TieredStopAtLevel=1"} + options +
                     Arguments{source_path("tests/workloads/managed/Host.java")},
                 bench.path()),
        pid_(Workbench::pid_of(program_)) {}

  const std::string& pid() const { return pid_; }

  void check_is_unharmed() {
    CHECK_FALSE(fs::exists("/tmp/perf-" + pid_ + ".map"));
    CHECK_FALSE(fs::exists("/tmp/.attach_pid" + pid_));
    bench_.touch("end");
    const Outcome outcome = program_.wait();
    CHECK(outcome.status == 0);
    CHECK(outcome.out + outcome.err == "pid " + pid_ + " .\n");
  }

 private:
  const Workbench& bench_;
  Program program_;
  std::string pid_;
};

TEST_CASE("a running JVM is asked for its perf map, which has the methods that it compiles meanwhile too") {
  const Workbench bench;
  // With -Xrs it does not catch SIGQUIT, but has its socket from the start.
  const auto [sampler, option] =
      GENERATE(std::pair("perf", "-Xmixed"), std::pair("ptrace", "-Xmixed"), std::pair("perf", "-Xrs"));
  CAPTURE(sampler, option);
  Jvm jvm(bench, {option});
  Program recorder(bench.prof({"record", "--sampler", sampler, "-d", "1.5", "-p", jvm.pid()}), bench.path());
  bench.await_recording();
  bench.touch("late");
  CHECK(recorder.wait().status == 0);
  jvm.check_is_unharmed();
  const auto stacks = bench.folded({"--module", "jit"});
  CHECK(share_with(stacks, "Host.heavy") > 0.4);
  CHECK(share_with(stacks, "Host.light") > 0.1);
  CHECK(share_with(stacks, "[truncated]") < 0.05);
}

TEST_CASE("a JVM's older perf map is neither believed nor lost") {
  const Workbench bench;
  Jvm jvm(bench, {});
  const std::string map = "/tmp/perf-" + jvm.pid() + ".map";
  const std::string older = "1000 7fffffffffff outdated\n";
  write_text(map, older);
  bench.output({"record", "-d", "1.5", "-p", jvm.pid()});
  CHECK(read_text(map) == older);
  fs::remove(map);
  jvm.check_is_unharmed();
  CHECK(share_with(bench.folded({"--module", "jit"}), "Host.heavy") > 0.4);
}

TEST_CASE("a map that a runtime writes as --kill ends it is read") {
  const Workbench bench;
  const Outcome outcome = bench.run_prof({"record", "-d", "3", "--kill", "--", "java", "-XX:+DisableAttachMechanism",
                                          "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
                                          source_path("tests/workloads/managed/Host.java")});
  const Json pid = bench.report({"--group-by", "process"}).json.at("rows").at(0).at("pid");
  CHECK(fs::remove("/tmp/perf-" + pid.dump() + ".map"));
  CHECK_THAT(outcome.err, !Contains("gave prof no perf map"));
  CHECK(bench.report({"--module", "jit"}).has("Interpreter"));
}

TEST_CASE("a JVM that might not take SIGQUIT as a request does not get it") {
  const Workbench bench;
  const auto [options, reason] = GENERATE(table<Arguments, std::string>({
      {{"-XX:+DisableAttachMechanism"}, "DisableAttachMechanism"},
      {{"-XX:+DisableAttachMechanism", "-XX:-UsePerfData"}, "hsperfdata"},
      {{"-XX:+DisableAttachMechanism", "-Xrs"}, "does not catch SIGQUIT"},
  }));
  Jvm jvm(bench, options);
  bench.output({"record", "-d", "1", "-p", jvm.pid()});
  jvm.check_is_unharmed();
  CHECK_THAT(bench.output({"report"}), Contains("the JVM gave prof no perf map") && Contains(reason));
}

}  // namespace
}  // namespace prof::test
