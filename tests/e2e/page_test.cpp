// The page, in real browsers.

#include <csignal>
#include <filesystem>

#include "core/base/text/split.h"
#include "tests/e2e/built_library.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

void check_in_chromium(const std::string& script, const Arguments& arguments) {
  const Outcome outcome = run(node_script(script, Arguments{build_path("prof")} + arguments));
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

ON_BOTH_SYSTEMS("the page zooms, searches and filters in Chromium, with the figures of prof report") {
  need_tools({"chromium"});
  bench.record({"load", bench.plugin(), "threads", "2", "0.75"});
  bench.output({"export", "--format", "html", "-o", "page.html"});
  check_in_chromium("page_test.cjs", {bench / "prof.data", bench / "page.html"});
}

ON_BOTH_SYSTEMS("the page of an awkward plugin is easy to find one's way in") {
  need_tools({"chromium"});
  const std::string suffix = bench.is_wine() ? ".dll" : ".so";
  const std::string compile = bench.is_wine() ? "mingw" : "gnu";
  const std::string built = bench.is_wine() ? " p.dll " : " libp.so ";
  build(bench, "source=\"-O2 -I$0 $0/tests/workloads/awkward_plugin.cpp\"\n" + compile + " -g; mv" + built + "awkward" +
                   suffix + "\n" + compile + " -s; mv" + built + "stripped" + suffix);
  const Arguments counted{"sleepers",    "1",      "load", "./awkward" + suffix, "run", "1", "use",
                          "quick_calls", "rounds", "3"};
  const Arguments child{"child", "load", "./stripped" + suffix, "run", "0.2", "end"};
  bench.output(Arguments{"record", "--wall", "--count-calls", "awkward", "--"} + bench.host_for_prof(counted + child));

  const std::map<std::string, Arguments> pages{{"page", {}},
                                               {"waiting", {"--time", "waiting"}},
                                               {"wall", {"--time", "wall"}},
                                               {"excluded", {"--exclude-module", "stripped"}},
                                               {"late", {"--from", "0.01"}}};
  for (const auto& [name, filters] : pages)
    bench.output(Arguments{"export", "--format", "html", "-o", name + ".html"} + filters);
  check_in_chromium("awkward_page_test.cjs", {bench.path()});
}

TEST_CASE("the page works in Firefox") {
  need_tools({"firefox-esr"});
  const Workbench bench;
  write_text(bench / "prof.data",
             recording_of(profile_of({{"main;libfoo.so!mix;libfoo.so!mix", 7}, {"main;idle", 3}})));
  write_text(bench / "page.html", bench.output({"export", "--format", "html"}) + "<script>" +
                                      read_text(source_path("tests/browser/firefox_tour.js")) + "</script>");
  std::filesystem::create_directory(bench / "profile");
  // The first lets the tour print. The others keep Firefox off the network.
  write_text(bench / "profile/user.js", R"(user_pref("browser.dom.window.dump.enabled", true);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.connectivity-service.enabled", false);
)");
  Program firefox({"env", "HOME=" + bench.path(), "firefox-esr", "--headless", "--offline", "--profile",
                   bench / "profile", "file://" + bench / "page.html"});
  firefox.wait_for_output("page: done");
  // Firefox's own messages come between the tour's.
  const std::string printed = firefox.out();
  std::string tour;
  for (const std::string_view line : split(printed, '\n')) {
    if (line.starts_with("page: ")) tour.append(line) += '\n';
  }
  CHECK_THAT(tour, Contains(R"(page: 0.010 s in 10 samples, 100.0% of the recording
page: zoomed to mix, with details of mix
page: Top-down: main mix idle
page: Bottom-up: mix main idle
page: Functions: mix idle main
page: back at Bottom-up
page: done)"));
  firefox.signal(SIGTERM);
  firefox.wait();
}

TEST_CASE("report --open writes the page and hands it to the browser") {
  const Workbench bench;
  write_text(bench / "prof.data", recording_of(profile_of({{"main", 5}})));
  write_text(bench / "browser", "#!/bin/sh\ncp \"$1\" seen.tmp && mv seen.tmp seen\n");
  std::filesystem::permissions(bench / "browser", std::filesystem::perms::owner_all);
  output_of(Arguments{"env", "BROWSER=./browser"} + bench.prof({"report", "--open"}), bench.path());
  bench.await_recording("seen");
  CHECK_THAT(read_text(bench / "seen"), StartsWith("<!doctype html>"));
}

}  // namespace
}  // namespace prof::test
