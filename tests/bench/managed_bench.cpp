// What reading a managed host costs.

#include "tests/bench/measure.h"
#include "tests/support/catch.h"
#include "tests/support/managed_hosts.h"

namespace prof::test {
namespace {

TEST_CASE("dotnet") {
  const Workbench bench(Workbench::System::Wine);
  build_dotnet_host(bench);
  Figures figures("Samples for each second of a busy thread, under Wine");
  const auto rate = [&](const Arguments& host) {
    output_of(dotnet_environment() + bench.prof(Arguments{"record", "--"} + host), bench.path());
    const Report report = bench.report({"--function", "plugin_round"});
    return report.samples() / report.seconds();
  };
  for (int round = 0; round < rounds; ++round) {
    const double native = rate(bench.host_for_prof({"load", bench.plugin(), "run", "4"}));
    const double managed = rate({"Z:" + windows_dotnet("10") + "/dotnet.exe", "App.dll", "split", "4"});
    figures.add("a native host", "prof", native);
    figures.add("a .NET host", "prof", managed);
    figures.add("their ratio", "prof", managed / native);
  }
}

TEST_CASE("py-spy") {
  const Workbench bench;
  write_text(bench / "deep.py", R"(
import time
def descend(depth):
    return descend(depth - 1) if depth else sum(n * n for n in range(20_000_000))
start = time.monotonic()
descend(30)
open("seconds", "w").write(str(time.monotonic() - start))
)");
  const auto seconds = [&](const Arguments& profiler) {
    // py-spy can fail as its child ends, after the measurement.
    run(profiler + Arguments{debian_python, "deep.py"}, bench.path());
    const double taken = std::stod(read_text(bench / "seconds"));
    write_text(bench / "seconds", "");
    return taken;
  };
  Figures figures("Run time of a Python program 30 calls deep, beside its time alone");
  for (int round = 0; round < rounds; ++round) {
    const double alone = seconds({});
    for (const char* rate : {"100", "997"}) {
      const std::string row = std::string(rate) + " Hz";
      figures.add(row, "prof", seconds(bench.prof({"record", "--python", "-F", rate, "--"})) / alone);
      figures.add(row, "py-spy", seconds({"py-spy", "record", "--native", "-r", rate, "-o", "spy.svg", "--"}) / alone);
    }
  }
}

}  // namespace
}  // namespace prof::test
