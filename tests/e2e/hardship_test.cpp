// Whatever befalls the recorder, the target is unharmed and the samples so far can be read.

#include <csignal>
#include <filesystem>
#include <thread>

#include "core/store/chunk.h"
#include "tests/support/catch.h"
#include "tests/support/web_server.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

ON_BOTH_SYSTEMS("a recording that is deleted meanwhile is written again, whole") {
  Program recorder(
      bench.prof(Arguments{"record", "--"} +
                 bench.host_for_prof({"load", bench.plugin(), "run", "1", "say", "half", "await", "go", "run", "0.5"})),
      bench.path());
  recorder.wait_for_output("half");
  fs::remove(bench / "prof.data");
  bench.touch("go");
  CHECK(recorder.wait().status == 0);
  CHECK_THAT(recorder.err(), Contains("was deleted"));
  CHECK_THAT(bench.run_prof({"report"}).err, !Contains("damaged") && !Contains("has no end"));
  const Report report = bench.report({"--module", bench.plugin_name()});
  CHECK(report.seconds() == report.about(1.5, 0.15));
}

TEST_CASE("a recording whose folder is deleted goes to the temporary folder") {
  const Workbench bench;
  fs::create_directory(bench / "gone");
  const Outcome outcome = run(
      Arguments{"env", "TMPDIR=" + bench.path()} + bench.prof({"record", "-o", "gone/a.data", "--", "sh", "-c",
                                                               "until [ -e gone/a.data ] && rm -r gone; do :; done"}),
      bench.path());
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("wrote " + bench / "prof-"));
}

TEST_CASE("SIGHUP ends a recording with a whole file") {
  const Workbench bench;
  Program host(bench.host({"load", bench.plugin(), "pid", "run", "600"}));
  Program recorder(Arguments{"env", "--default-signal=HUP"} + bench.prof({"record", "-p", Workbench::pid_of(host)}),
                   bench.path());
  bench.await_recording();
  std::this_thread::sleep_for(500ms);
  recorder.signal(SIGHUP);
  CHECK(recorder.wait().status == 0);
  CHECK(host.is_running());
  CHECK(bench.run_prof({"report", "--module", "plugin"}).err.empty());
}

TEST_CASE("a stopped recorder does not hold its target, and counts what it lost") {
  const Workbench bench;
  Program host(bench.host({"load", bench.plugin(), "pid", "await", "prof.data", "run", "0.3", "say", "begun", "await",
                           "go", "run", "1", "say", "done"}),
               bench.path());
  Program recorder(bench.prof({"record", "-p", Workbench::pid_of(host)}), bench.path());
  host.wait_for_output("begun");
  recorder.signal(SIGSTOP);
  bench.touch("go");
  CHECK(host.wait().status == 0);
  recorder.signal(SIGCONT);
  CHECK(recorder.wait().status == 0);
  // The host's clock went with it, so only the count of lost samples tells of their time.
  const Report report = bench.report({"--view", "hotspots"});
  CHECK(report.seconds() + report.unseen() == bench.about(1.3, 0.1));
  CHECK(report.json.at("lost_samples") > 500);
  CHECK((report.samples() + report.json.at("lost_samples").get<double>()) / 1000 == bench.about(1.3, 0.1));
}

TEST_CASE("too low a limit on open files is named, for threads and for modules") {
  const Workbench bench;
  const auto record_with_limit = [&](const std::string& limit, const Arguments& options) {
    return run(Arguments{"prlimit", "--nofile=" + limit} + bench.prof(Arguments{"record"} + options), bench.path());
  };
  Program host(bench.host({"sleepers", "200", "pid", "sleep", "600"}));
  const std::string limit = std::to_string(100 + 8 * std::thread::hardware_concurrency());
  const Outcome attached = record_with_limit(limit, {"-p", Workbench::pid_of(host), "-d", "0.1"});
  CHECK(attached.status == 1);
  CHECK_THAT(attached.err, Contains("ulimit -Hn"));

  Arguments words;
  for (int copy = 0; copy < std::stoi(limit) / 3; ++copy) {
    const std::string name = "./" + std::to_string(copy) + ".so";
    words = words + Arguments{"copy", bench.plugin(), name, "load", name, "rounds", "5"};
  }
  CHECK(record_with_limit(limit, Arguments{"--"} + bench.host_for_prof(words)).status == 0);
  CHECK_THAT(bench.output({"report"}), Contains("ulimit -Hn"));
}

TEST_CASE("a storm of fork, exec and dlopen is followed") {
  need_root("for events on whole CPUs, without which identical short children are all sampled at the same places");
  const Workbench bench;
  Arguments words;
  for (int turn = 0; turn < 1000; ++turn) {
    words = words + Arguments{"load", workload(turn % 2 == 0 ? "libalpha.so" : "libdelta.so"), "rounds", "1", "unload"};
    if (turn % 4 == 0) words = words + Arguments{"child", "load", bench.plugin(), "rounds", "8", "end"};
  }
  CHECK_THAT(bench.record(words + Arguments{"say", "survived"}).out, Contains("survived"));
  CHECK_FALSE(bench.report({"--module", "alpha"}).has("delta::"));
  CHECK_FALSE(bench.report({"--module", "delta"}).has("alpha::"));
  check_split(bench.report({"--module", "plugin"}), 0.05);
  CHECK_THAT(bench.output({"report"}), !Contains("sampled at the same places"));
  CHECK(bench.report().sum("self_seconds", "[unknown]") < 0.01 * bench.report().seconds());
}

TEST_CASE("a debug file that is rebuilt after it has been read leaves its own build's names") {
  need_tools({"objcopy"});
  const Workbench bench;
  output_of({"sh", "-ec",
             R"(objcopy --only-keep-debug "$0" p.debug; objcopy --only-keep-debug "$1" other.debug
                objcopy --strip-all --add-gnu-debuglink=p.debug "$0" libp.so; touch -d yesterday p.debug)",
             workload("libalpha.so"), workload("libdelta.so")},
            bench.path());
  bench.record({"load", "./libp.so", "run", "0.5", "sleep", "1", "copy", "other.debug", "p.debug", "run", "0.1"});
  CHECK(bench.report().has("alpha::three"));
  CHECK_FALSE(bench.report().has("delta::"));
}

TEST_CASE("a recording holds neither stack bytes nor the environment") {
  const Workbench bench;
  // The environment lies at the top of the first thread's stack, so every sample's copy has it.
  output_of(Arguments{"env", "-i", "PASSWORD=opensesame"} +
                bench.prof(Arguments{"record", "--"} + bench.host({"load", bench.plugin(), "run", "0.2"})),
            bench.path());
  const std::string bytes = read_text(bench / "prof.data");
  std::string payloads;
  for (const store::Chunk& chunk : store::find_chunks(bytes).chunks) payloads += chunk.payload().value();
  CHECK_THAT(payloads, Contains("dsp::six") && !Contains("opensesame"));
}

// An ordinary user's link to a folder, "planted", and a link to that link, "own", by whoever runs the tests.
void plant_links(const Workbench& bench) {
  output_of(OrdinaryUser::command({"sh", "-ec", "mkdir precious; ln -s precious planted"}), bench.path());
  fs::create_symlink("planted", bench / "own");
}

// The command that has prof look for names on the server, with its cache behind the planted link.
Arguments search_with_planted_cache(const Workbench& bench, const WebServer& server) {
  fs::copy_file(workload("libhidden.so"), bench / "libhidden.so");
  return Arguments{"env", "no_proxy=*", "XDG_CACHE_HOME=" + bench / "planted"} +
         Arguments{"./prof", "symbols", "libhidden.so", "--symbol-path", server.url()};
}

TEST_CASE("root does not write through another user's link to a folder") {
  need_root("to test what root is refused");
  const Workbench bench;
  const OrdinaryUser user(bench);
  plant_links(bench);
  for (const char* output : {"planted/a.data", "own/a.data"})
    CHECK_THAT(bench.run_prof({"record", "-o", output, "--", "true"}).err, Contains("root does not write through it"));
  const WebServer server([](auto&&...) {});
  CHECK_THAT(output_of(search_with_planted_cache(bench, server), bench.path()),
             Contains("root does not write through it"));
  CHECK(fs::is_empty(bench / "precious"));
}

TEST_CASE("an ordinary user writes through a link to a folder") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  plant_links(bench);
  for (const char* output : {"planted/a.data", "own/b.data"})
    output_of(OrdinaryUser::command({"./prof", "record", "-o", output, "--", "true"}), bench.path());
  CHECK(fs::exists(bench / "precious/a.data"));
  CHECK(fs::exists(bench / "precious/b.data"));
  const WebServer server([](auto&&...) {});
  CHECK_THAT(output_of(OrdinaryUser::command(search_with_planted_cache(bench, server)), bench.path()),
             !Contains("does not write through it"));
  CHECK(server.requests() > 0);
}

}  // namespace
}  // namespace prof::test
