// The Firefox export, in the Firefox Profiler's own loader and call tree.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <thread>

#include "tests/e2e/counted_plugin.h"
#include "tests/support/catch.h"
#include "tests/support/web_server.h"

namespace prof::test {
namespace {

// Exports the bench's recording, and keeps it loaded in a daemon of profiler-cli. That is started directly, because
// `profiler-cli load` gives up on it after half a second, which a busy machine exceeds.
class Viewer {
 public:
  explicit Viewer(const Workbench& bench) : bench_(bench) {
    need_file(program("profiler-cli"), "npm, and `./dev peers` installs it");
    bench.output({"export", "-o", "profile.json.gz"});
    daemon_.emplace(command({"--daemon", bench / "profile.json.gz", "--symbol-server", symbol_server_.url()}));
    await_profile();
  }

  Json ask(const Arguments& words) const {
    return Json::parse(output_of(command(words + Arguments{"--json"}), bench_.path()));
  }
  void tell(const Arguments& words) const { output_of(command(words), bench_.path()); }

  // Of the selected thread and range. Its "samples" are milliseconds.
  Json function(const std::string& name, const Arguments& options = {}) const {
    const Json found = ask(Arguments{"thread", "functions", "--search", name} + options).at("functions");
    INFO(name << " is " << found);
    REQUIRE(found.size() == 1);
    return found.at(0);
  }
  double total_ms(const std::string& name, const Arguments& options = {}) const {
    return function(name, options).at("totalSamples");
  }
  int symbol_requests() const { return symbol_server_.requests(); }

 private:
  static std::string program(const std::string& name) { return conda_path("node-24/bin/" + name); }
  Arguments command(const Arguments& words) const {
    return Arguments{"env", "PROFILER_CLI_SESSION_DIR=" + sessions_.path(), program("node"), program("profiler-cli")} +
           words + Arguments{"--session", "test"};
  }

  void await_profile() {
    const std::string log_path = sessions_ / "test.log";
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    for (std::string log; log.find("Profile loaded successfully") == std::string::npos;) {
      if (!daemon_->is_running() || log.find("Failed") != std::string::npos ||
          std::chrono::steady_clock::now() > deadline)
        FAIL("the profile was not loaded:\n" << log << daemon_->err());
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (std::filesystem::exists(log_path)) log = read_text(log_path);
    }
  }

  const Workbench& bench_;
  Scratch sessions_;
  // It stands in for Mozilla's, which the viewer would otherwise ask for source files.
  WebServer symbol_server_{
      [](const std::string& /*path*/, const WebServer::Send& send) { send(WebServer::reply("404 Not Found", "")); }};
  std::optional<Program> daemon_;
};

double milliseconds(const Json& seconds) { return 1000 * seconds.get<double>(); }

ON_BOTH_SYSTEMS("the Firefox Profiler finds the split, with prof's times, lines and inline frames") {
  bench.record({"load", bench.plugin(), "run", "2"});
  const std::string scope = bench.is_wine() ? "delta::" : "dsp::";
  const Report report = bench.report();
  const Viewer viewer(bench);
  CHECK(viewer.symbol_requests() == 0);
  const auto total = [&](const std::string& name) {
    const double found = viewer.total_ms(name);
    CHECK(found == Approx(milliseconds(report.row(name).at("total_seconds"))).margin(0.01));
    return found;
  };
  check_split(total(scope + "six"), total(scope + "three"), total(scope + "one"), report.samples(), 0.025);
  CHECK_THAT(viewer.ask({"thread", "samples-top-down", "--search", scope + "inlined"}).dump(),
             Contains(R"("inlineStatus":"inlined")"));

  const Json six = viewer.function(scope + "six");
  CHECK_THAT(six.at("library").get<std::string>(), Contains("plugin"));
  const Json source = viewer.ask({"function", "annotate", six.at("functionHandle")}).at("srcAnnotation");
  CHECK_THAT(source.at("filename").get<std::string>(), EndsWith("plugin.cpp"));
  double on_its_line = 0;
  for (const Json& line : source.at("lines")) {
    if (line.at("lineNumber") == line_with("tests/workloads/plugin.cpp", "the line of six"))
      on_its_line = line.at("totalSamples");
  }
  CHECK(on_its_line > 0.9 * six.at("totalSamples").get<double>());
}

ON_BOTH_SYSTEMS("the Firefox Profiler has each process and thread, with its CPU time") {
  bench.record({"load", bench.plugin(), "threads", "2", "0.3", "child", "load", bench.plugin(), "run", "0.3", "end"});
  std::map<std::string, double> shown;
  const Json list = Viewer(bench).ask({"thread", "list"});
  for (const Json& thread : list.at("threads")) {
    // A later holder of an ID has a suffix.
    const auto id = [&](const char* name) { return std::to_string(std::stoi(thread.at(name).get<std::string>())); };
    shown[id("pid") + '/' + id("tid")] += thread.at("cpuMs").get<double>();
  }
  const Report report = bench.report({"--group-by", "process,thread"});
  CHECK(list.at("processCount") >= 2);
  CHECK(report.json.at("rows").size() >= 3);
  for (const Json& row : report.json.at("rows"))
    shown.at(row.at("pid").dump() + '/' + row.at("tid").dump()) -= milliseconds(row.at("self_seconds"));
  for (const auto& [thread, difference] : shown) CHECK(std::abs(difference) < 0.01);
}

ON_BOTH_SYSTEMS("the Firefox Profiler shows waiting time apart, and a range has what prof finds in it") {
  bench.record({"load", bench.plugin(), "run", "0.3", "sleep", "1.5"}, {"--wall"});
  const Viewer viewer(bench);
  const Arguments with_idle{"--include-idle"};
  CHECK(viewer.total_ms("[waiting]", with_idle) > 1400);
  CHECK(viewer.ask({"thread", "functions", "--search", "[waiting]"}).at("functions").empty());

  const double end = viewer.ask({"profile", "meta"}).at("durationMs").get<double>() / 1000;
  const std::string from = std::to_string(end - 1);
  const std::string to = std::to_string(end - 0.6);
  viewer.tell({"zoom", "push", from + ',' + to});
  const std::string tid = viewer.ask({"thread", "info"}).at("tid");
  const Report range = bench.report({"--time", "waiting", "--thread", tid, "--from", from, "--to", to});
  CHECK(range.seconds() > 0.2);
  CHECK(viewer.total_ms("[waiting]", with_idle) == Approx(1000 * range.seconds()).margin(5));
}

ON_BOTH_SYSTEMS("the Firefox Profiler has the slow calls as markers, with their samples inside them") {
  bench.record({"load", counted(bench), "use", "rarely_slow", "rounds", "20000"},
               {"--time-calls", "*counted*", "--function", "rarely_slow"});
  const Arguments slow{"--function", "rarely_slow", "--slower-than", "1ms"};
  const Json calls = bench.report(Arguments{"--view", "slow"} + slow).json.at("rows");
  REQUIRE(calls.size() >= 100);
  const Viewer viewer(bench);
  const Json markers =
      viewer.ask({"thread", "markers", "--min-duration", "1", "--list", "--limit", "0"}).at("flatMarkers");
  // A marker's length includes its probes, which can take one more call past the threshold.
  CHECK(static_cast<double>(markers.size()) == Approx(calls.size()).margin(1));
  const Json longest = *std::ranges::max_element(markers, {}, [](const Json& marker) { return marker.at("duration"); });
  CHECK(longest.at("name") == "rarely_slow");
  CHECK(longest.at("start").get<double>() == Approx(milliseconds(calls.at(0).at("start_seconds"))).margin(0.01));
  CHECK(1000 * longest.at("data").at("latency").get<double>() == Approx(calls.at(0).at("duration_us").get<double>()));

  viewer.tell({"filter", "push", "--during-marker", "--search", "rarely_slow"});
  const double inside = 1000 * bench.report(slow).sum("total_seconds", "slow_path");
  CHECK(inside > 100);
  CHECK(viewer.total_ms("slow_path") == Approx(inside).epsilon(0.02));
}

}  // namespace
}  // namespace prof::test
