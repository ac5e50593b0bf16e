#include <filesystem>

#include "tests/support/catch.h"
#include "tests/support/managed_hosts.h"
#include "tests/support/tolerance.h"

namespace prof::test {
namespace {

Arguments app(const std::string& package, const Arguments& variables, const Arguments& words) {
  return dotnet_environment() + variables + Arguments{linux_dotnet(package), "App.dll"} + words;
}

void check_callers(const Workbench& bench) {
  const auto stacks = bench.folded({"--function", "plugin_round"});
  const double tolerance = share_tolerance(0.75, bench.report({"--function", "plugin_round"}).samples(), 0.05);
  CHECK(share_with(stacks, "App::Heavy") == Approx(0.75).margin(tolerance));
  CHECK(share_with(stacks, "App::Light") == Approx(0.25).margin(tolerance));
  CHECK(share_with(stacks, "[truncated]") < 0.05);
}

TEST_CASE("a .NET function that calls a native library is named on a whole stack, by either file", "[hosts]") {
  const Workbench bench;
  build_dotnet_host(bench);
  const bool is_jitdump = GENERATE(false, true);
  CAPTURE(is_jitdump);
  // .NET 10.0.12 stops writing its jitdump after the first few records.
  const std::string out =
      bench.output(Arguments{"record", "--"} + app(is_jitdump ? "dotnet-8" : "dotnet-sdk",
                                                   {is_jitdump ? "DOTNET_PerfMapEnabled=2" : "DOTNET_PerfMapEnabled=3"},
                                                   {"split", "2"}));
  const std::string pid = std::to_string(std::stoi(out.substr(4)));
  CHECK(std::filesystem::remove(is_jitdump ? "/tmp/jit-" + pid + ".dump" : "/tmp/perf-" + pid + ".map"));
  check_callers(bench);
  check_split(bench.report({"--module", "plugin"}), 0.04);
}

TEST_CASE("a running .NET process is asked for its perf map, and is left without one", "[hosts]") {
  const Workbench bench;
  build_dotnet_host(bench);
  const char* package = GENERATE("dotnet-8", "dotnet-sdk");
  CAPTURE(package);
  Program host(app(package, {}, {"collect", "0"}), bench.path());
  const std::string pid = Workbench::pid_of(host);
  for (int recording = 0; recording < 2; ++recording) {
    bench.output({"record", "-d", "1.5", "-p", pid});
    CHECK_FALSE(std::filesystem::exists("/tmp/perf-" + pid + ".map"));
  }
  bench.touch("end");
  CHECK(host.wait().out == "pid " + pid + " .\ndone\n");
  check_callers(bench);
  CHECK_THAT(bench.output({"report"}), Contains("no precompiled methods"));
}

TEST_CASE("a .NET process without diagnostics costs only its methods' names", "[hosts]") {
  const Workbench bench;
  build_dotnet_host(bench);
  Program host(app("dotnet-8", {"DOTNET_EnableDiagnostics=0"}, {"split", "0"}), bench.path());
  bench.output({"record", "-d", "1.5", "-p", Workbench::pid_of(host)});
  bench.touch("end");
  CHECK(host.wait().status == 0);
  CHECK_THAT(bench.output({"report"}), Contains(".NET gave prof no perf map") && Contains("dsp::six"));
}

}  // namespace
}  // namespace prof::test
