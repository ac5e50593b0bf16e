// Without perf events, in other namespaces, under sudo and under a JIT.

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

Arguments denied(const char* what, const Arguments& command) {
  return Arguments{workload("deny"), what} + OrdinaryUser::command(command);
}

TEST_CASE("where perf events are denied, an ordinary user gets the split by ptrace") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  const Outcome outcome =
      run(denied("perf", {"./prof", "record", "--", "./host", "load", "./libplugin.so", "run", "2", "threads", "2",
                          "0.5", "clock", "child", "load", "./libplugin.so", "run", "0.5", "end"}),
          bench.path());
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("EPERM") && Contains("Using ptrace"));
  const Report report = bench.report({"--module", "plugin"});
  check_split(report, 0.04);
  CHECK(report.seconds() == Approx(clock_in(outcome.out) + 0.5).epsilon(0.05));
  CHECK(report.whole_share() > 0.99);
}

TEST_CASE(
    "under the ptrace sampler a program with epoll, signals, job control, fork and exec behaves as it does alone") {
  const Workbench bench;
  const Outcome outcome = bench.run_prof({"record", "--sampler", "ptrace", "-F", "5000", "--", workload("sensitive")});
  CHECK(outcome.out == "0 interrupted, 50000 signals, 20 children\n");
  CHECK(outcome.status == 5);
  CHECK(bench.report().samples() > 100);
}

TEST_CASE("repeated attaches and hard kills of the ptrace sampler never leave the target stopped") {
  need_ptrace_attach();
  const Workbench bench;
  Program host(bench.host({"load", bench.plugin(), "pid", "threads", "2", "600"}));
  const std::string pid = Workbench::pid_of(host);
  for (int kill = 0; kill < 20; ++kill) {
    std::filesystem::remove(bench / "prof.data");
    Program recorder(bench.prof({"record", "--sampler", "ptrace", "-F", "10000", "-p", pid}), bench.path());
    bench.await_recording();
    std::this_thread::sleep_for(20ms);
    recorder.signal(SIGKILL);
    recorder.wait();
    for (const auto& task : std::filesystem::directory_iterator("/proc/" + pid + "/task"))
      CHECK_THAT(read_text(task.path() / "status"), !Contains("stop") && Contains("TracerPid:\t0"));
  }
}

TEST_CASE("a target that no sampler may touch points to prof doctor") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  const Outcome neither = run(denied("both", {"./prof", "record", "--", "./host", "say", "ran"}), bench.path());
  CHECK(neither.status == 125);
  CHECK(neither.out.empty());
  CHECK_THAT(neither.err, Contains("ptrace") && Contains("prof doctor"));
  CHECK_THAT(output_of(denied("both", {"./prof", "doctor"}), bench.path()),
             Contains("no     perf sampler") && Contains("no     ptrace sampler") && Contains("cure: "));
}

TEST_CASE("a target that is traced already points to its tracer and to prof doctor") {
  need_ptrace_attach();
  const Workbench bench;
  Program traced(Arguments{"strace", "-qq", "-e", "trace=none"} + bench.host({"pid", "await", bench / "end"}));
  const Outcome taken = bench.run_prof({"record", "--sampler", "ptrace", "-p", Workbench::pid_of(traced)});
  bench.touch("end");
  CHECK(traced.wait().status == 0);
  CHECK_THAT(taken.err,
             Contains("already traced by process " + std::to_string(traced.pid())) && Contains("prof doctor"));
}

ON_BOTH_SYSTEMS("prof doctor tries the sampler for real") {
  CHECK_THAT(bench.output({"doctor"}), Matches(R"([^]*works  [a-z ]*sampler: [1-9]\d* samples[^]*)"));
  CHECK(std::filesystem::is_empty(bench.path()));
}

TEST_CASE("a library that exists only in the target's own namespaces is named") {
  if (run({"unshare", "--map-root-user", "--mount", "true"}).status != 0) skip("this user may not make namespaces");
  const Workbench bench;
  std::filesystem::create_directory(bench / "inside");
  std::filesystem::copy_file(workload("libalpha.so"), bench / "inside/libx.so");
  const Arguments command{
      "unshare",
      "--map-root-user",
      "--mount",
      "--pid",
      "--fork",
      "sh",
      "-c",
      R"(mount -t tmpfs none inside && cp "$1" inside/libx.so && exec "$0" load "$PWD/inside/libx.so" run 0.4)",
      workload("host"),
      bench.plugin()};
  bench.output(Arguments{"record", "--sampler", GENERATE("perf", "ptrace"), "--"} + command);
  CHECK(bench.report({"--module", "libx"}).has("dsp::three"));
}

uid_t owner_of(const std::string& path) {
  struct stat status{};
  REQUIRE(stat(path.c_str(), &status) == 0);
  return status.st_uid;
}

TEST_CASE("under sudo the recording belongs to the user who typed it") {
  need_root("as sudo would give it");
  const Workbench bench;
  const Outcome outcome =
      run(Arguments{"env", "SUDO_UID=65534", "SUDO_GID=65534"} + bench.prof({"record", "--", "true"}), bench.path());
  CHECK(owner_of(bench / "prof.data") == 65534);
  CHECK_THAT(outcome.err, Contains("runs as root"));
}

TEST_CASE("an ordinary user's recording is their own, whatever sudo's variables say") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  const Outcome outcome = run(
      OrdinaryUser::command({"env", "SUDO_UID=12345", "SUDO_GID=12345", "./prof", "record", "--", "touch", "theirs"}),
      bench.path());
  CHECK(owner_of(bench / "prof.data") == owner_of(bench / "theirs"));
  CHECK_THAT(outcome.err, !Contains("runs as root"));
}

}  // namespace
}  // namespace prof::test
