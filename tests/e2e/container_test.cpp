// What containers and large hosts do to a recorder. Each test changes only a namespace or a process of its own.

#include <filesystem>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/sampled_events.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

void need_namespaces(const Arguments& kinds) {
  need_root("to make namespaces in which perf events still work");
  if (run(Arguments{"unshare"} + kinds + Arguments{"true"}).status != 0) skip("namespaces cannot be made here");
}

// Runs the command with a file of /proc or /sys made up, as lxcfs does.
Outcome run_with_file(const Workbench& bench, const std::string& path, const std::string& text,
                      const Arguments& command) {
  need_namespaces({"--mount"});
  write_text(bench / "made_up", text);
  return run(Arguments{"unshare", "--mount", "sh", "-c", R"(mount --bind made_up "$0" && exec "$@")", path} + command,
             bench.path());
}

Arguments record_plugin(const Workbench& bench, const Arguments& words, const Arguments& options = {}) {
  return bench.prof(Arguments{"record"} + options + Arguments{"--"} +
                    bench.host(Arguments{"load", bench.plugin()} + words));
}

TEST_CASE("every CPU is sampled, whatever the list of those online says", "[alone]") {
  const Workbench bench;
  const std::string list = GENERATE("0\n", "0-4095\n");
  const Arguments command = record_plugin(bench, {"threads", "4", "0.2"});
  REQUIRE(run_with_file(bench, "/sys/devices/system/cpu/online", list, command).status == 0);
  const Report report = bench.report({"--module", "plugin"});
  CHECK(report.seconds() == bench.about(0.8, 0.25));
}

TEST_CASE("the default rate is lowered to the kernel's limit") {
  const Workbench bench;
  const Outcome outcome = run_with_file(bench, "/proc/sys/kernel/perf_event_max_sample_rate", "250\n",
                                        record_plugin(bench, {"run", "0.5"}));
  CHECK_THAT(outcome.err, Contains("sampling at 250 Hz"));
  const Report report = bench.report({"--view", "summary"});
  CHECK(report.json.at("requested_rate_hz") == 250);
  CHECK(report.seconds() == report.about(0.5, 0.15));
}

TEST_CASE("in a time namespace, samples have their true times") {
  need_namespaces({"--time"});
  const Workbench bench;
  const std::string offset = GENERATE("--monotonic=-2", "--monotonic=100000");
  output_of(Arguments{"unshare", "--time", offset, "--fork"} + record_plugin(bench, {"sleep", "0.3", "run", "0.3"}),
            bench.path());
  const Report report = bench.report({"--module", "plugin", "--from", "0.3"});
  CHECK(report.seconds() == report.about(0.3, 0.15));
}

TEST_CASE("processes outside prof's PID namespace are left out, with a note") {
  need_namespaces({"--pid", "--fork", "--mount-proc"});
  const Workbench bench;
  Program outsider(bench.host({"load", bench.plugin(), "pid", "run", "600"}));
  Workbench::pid_of(outsider);
  const Outcome outcome =
      run(Arguments{"unshare", "--pid", "--fork", "--mount-proc"} + bench.prof({"record", "-a", "-d", "0.3"}),
          bench.path());
  CHECK_THAT(outcome.err, Contains("outside prof's PID namespace"));
  CHECK_THAT(bench.run_prof({"report", "--group-by", "process"}).out, !Contains("[unknown]"));
}

TEST_CASE("a container's process that has ended is not named from the host's file at the same path") {
  need_namespaces({"--mount"});
  const Workbench bench;
  std::filesystem::create_directory(bench / "inside");
  std::filesystem::copy_file(workload("libalpha.so"), bench / "inside/libx.so");
  // prof is stopped for the whole life of the process, so its root is gone by the time that prof hears of the library.
  const std::string script = R"sh(mount -t tmpfs none inside && cp "$1" inside/libx.so && kill -STOP $PPID
      "$0" load "$PWD/inside/libx.so" run 0.05; kill -CONT $PPID)sh";
  bench.output({"record", "--", "unshare", "--mount", "sh", "-c", script, workload("host"), bench.plugin()});
  const Report report = bench.report({"--module", "libx"});
  CHECK(report.samples() > 0);
  CHECK_FALSE(report.has("alpha::"));
}

TEST_CASE("stacks are read where process_vm_readv is denied") {
  const Workbench bench;
  output_of(Arguments{workload("deny"), "readv"} + record_plugin(bench, {"run", "0.3"}, {"--sampler", "ptrace"}),
            bench.path());
  CHECK(bench.report({"--module", "plugin"}).whole_share() > 0.98);
}

TEST_CASE("prof is the OOM killer's first choice, and its command is as it would have been") {
  const Workbench bench;
  const std::string script =
      "until [ -e prof.data ]; do :; done; cat /proc/$PPID/oom_score_adj /proc/self/oom_score_adj";
  CHECK(bench.output({"record", "--", "sh", "-c", script}) ==
        "1000\n" + output_of({"cat", "/proc/self/oom_score_adj"}));
}

TEST_CASE("root attaches to a thousand threads with a few events, and samples no other process") {
  need_root("for events on whole CPUs");
  const Workbench bench;
  Program stranger(bench.host({"load", workload("libalpha.so"), "pid", "run", "600"}));
  Program host(bench.host({"load", bench.plugin(), "sleepers", "1000", "pid", "await", bench / "go", "run", "0.3",
                           "child", "load", workload("libdelta.so"), "run", "0.3", "end"}));
  Workbench::pid_of(stranger);
  Program recorder(bench.prof({"record", "-p", Workbench::pid_of(host)}), bench.path());
  bench.await_recording();
  const std::filesystem::directory_iterator descriptors("/proc/" + std::to_string(recorder.pid()) + "/fd");
  CHECK(std::distance(begin(descriptors), end(descriptors)) < 1000);
  bench.touch("go");
  REQUIRE(recorder.wait().status == 0);
  const Report report = bench.report({"--module", "plugin", "--module", "delta"});
  CHECK(report.seconds() == report.about(0.6, 0.2));
  CHECK(report.has("delta::six"));
  CHECK_FALSE(bench.report().has("alpha::"));
}

TEST_CASE("an ordinary user attaches to many threads with one event for each and each CPU, and a pause loses no names",
          "[alone]") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  constexpr long threads = 600;
  Program host(OrdinaryUser::command({"./host", "sleepers", std::to_string(threads), "pid", "await", "load", "load",
                                      "./libplugin.so", "say", "loaded", "await", "go", "threads", "1", "0.3", "say",
                                      "done", "await", "end"}),
               bench.path());
  Program recorder(OrdinaryUser::command({"./prof", "record", "--sampler", "perf", "-p", Workbench::pid_of(host)}),
                   bench.path());
  bench.await_recording();
  const std::filesystem::directory_iterator descriptors("/proc/" + std::to_string(recorder.pid()) + "/fd");
  CHECK(std::distance(begin(descriptors), end(descriptors)) < threads * std::thread::hardware_concurrency() + 300);
  bench.output({"control", "pause"});
  bench.touch("load");
  host.wait_for_output("loaded");
  bench.output({"control", "resume"});
  bench.touch("go");
  host.wait_for_output("done");
  bench.output({"control", "pause"});
  bench.touch("end");
  REQUIRE(recorder.wait().status == 0);
  const Report report = bench.report({"--module", "plugin", "--thread", "worker"});
  CHECK(report.seconds() == report.about(0.3, 0.2));
  CHECK(report.has("six"));
}

TEST_CASE("no sample is lost while the sampler's own thread is held up for longer than a ring lasts") {
  std::size_t samples = 0;
  for (const Event& event : events_of({workload("host"), "load", workload("libplugin.so"), "run", "0.8"},
                                      {.method = SamplerOptions::Method::Perf}, SamplerThread::Stuck))
    samples += std::holds_alternative<Sampled>(event.what) ? 1 : 0;
  CHECK(samples > 700);  // the rings of two CPUs hold 512
}

TEST_CASE("a container's debug files are found under its root") {
  need_namespaces({"--mount"});
  const Workbench bench;
  std::filesystem::create_directory(bench / "inside");
  const std::string script = R"sh(mount -t tmpfs none inside && cd inside && objcopy --only-keep-debug "$1" x.debug &&
      objcopy --strip-all --add-gnu-debuglink=x.debug "$1" libx.so && exec "$0" load "$PWD/libx.so" pid run 600)sh";
  Program host({"unshare", "--mount", "sh", "-c", script, workload("host"), bench.plugin()}, bench.path());
  bench.output({"record", "-d", "0.3", "-p", Workbench::pid_of(host)});
  CHECK(bench.report({"--module", "libx"}).row("six").at("line") > 0);
  CHECK_THAT(bench.output({"symbols"}), Contains("[target's root]" + bench / "inside/x.debug"));
}

TEST_CASE("when descriptors run out, the limit is named and no file is blamed") {
  const Workbench bench;
  Arguments words;
  for (int copy = 0; copy < 30; ++copy) {
    const std::string file = "./lib" + std::to_string(copy) + ".so";
    words = words + Arguments{"copy", bench.plugin(), file, "load", file, "run", "0.01"};
  }
  const std::string limit = "--nofile=" + std::to_string(40 + 4 * std::thread::hardware_concurrency());
  const Outcome outcome =
      run(Arguments{"prlimit", limit} + bench.prof({"record", "--"}) + bench.host(words), bench.path());
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("open files is too low"));
  CHECK_THAT(bench.run_prof({"symbols"}).out, !Contains("its file was gone") && !Contains("corrupt"));
}

}  // namespace
}  // namespace prof::test
