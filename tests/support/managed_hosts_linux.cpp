#include <filesystem>

#include "tests/support/managed_hosts.h"
#include "tests/support/tolerance.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;

std::string managed_source(const std::string& file) { return source_path("tests/workloads/managed/" + file); }

std::string from_conda(const std::string& relative) {
  std::string path = conda_path(relative);
  need_file(path, "`./dev peers` installs it");
  return path;
}

}  // namespace

std::string conda_python(const Workbench& bench, const std::string& version) {
  return bench.is_wine() ? "Z:" + from_conda("windows-python-" + version + "/python.exe")
                         : from_conda("python-" + version + "/bin/python3");
}

Arguments python_host(const Workbench& bench, const std::string& python, const Arguments& words) {
  fs::copy_file(managed_source("host.py"), bench / "host.py", fs::copy_options::overwrite_existing);
  return Arguments{python, "host.py", bench.plugin()} + words;
}

void check_python_split(const Workbench& bench, const std::string& python) {
  const Arguments record = Arguments{"record", "--python", "--"} + python_host(bench, python, {"split", "4"});
  CHECK(output_of(piped(bench.prof(record)), bench.path()).find("done") != std::string::npos);

  const Report report = bench.report({"--function", "plugin_round"});
  const double heavy = report.row("heavy").at("total_seconds");
  const double light = report.row("größe").at("total_seconds");
  CHECK(heavy / (heavy + light) == Approx(0.75).margin(share_tolerance(0.75, report.samples(), 0.04)));
  CHECK(heavy + light > 0.98 * report.seconds());
  CHECK(report.whole_share() > 0.98);
  CHECK(report.row("heavy").at("module") == "[python]");
  CHECK(report.row("heavy").at("line") == managed_line("host.py", "def heavy"));

  // A builtin calls `heavy`, so there are native frames between the Python ones.
  const auto stacks = bench.folded({"--function", "plugin_round", "--module", "[python]", "--module", "_ctypes"});
  CHECK(share_with(stacks, "<module>;split;heavy;") == Approx(heavy / report.seconds()).margin(0.02));
  CHECK(share_with(stacks, "<module>;split;Work.light;Work.light.<locals>.größe;") ==
        Approx(light / report.seconds()).margin(0.02));
  CHECK(share_with(bench.folded({"--function", "plugin_round"}), "_PyEval_EvalFrame") < 0.02);
  CHECK(share_with(bench.folded({"--function", "plugin_round", "--show-evaluator"}), "_PyEval_EvalFrame") > 0.98);

  const Report lines = bench.report({"--function", "plugin_round", "--module", "[python]", "--group-by", "line"});
  CHECK(lines.json.at("rows").at(0).at("line") == managed_line("host.py", "# the line of heavy"));
  CHECK(lines.json.at("rows").at(1).at("line") == managed_line("host.py", "# the line of light"));
}

void build_dotnet_host(const Workbench& bench, const std::string& debug) {
  const fs::path sdk = fs::directory_iterator(from_conda("dotnet-sdk/lib/dotnet/sdk"))->path();
  fs::copy_file(managed_source("App.cs"), bench / "App.cs", fs::copy_options::skip_existing);
  fs::copy_file(bench.plugin().substr(bench.is_wine() ? 2 : 0),
                bench / (bench.is_wine() ? "plugin.dll" : "libplugin.so"), fs::copy_options::skip_existing);
  output_of({"env", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", from_conda("dotnet-sdk/lib/dotnet/dotnet"),
             sdk / "Roslyn/bincore/csc.dll", "-nologo", "-optimize", "-debug:" + debug,
             "-reference:" + (sdk / "ref/netstandard.dll").string(), "App.cs", "-out:App.dll"},
            bench.path());
  write_text(bench / "App.runtimeconfig.json", R"({"runtimeOptions": {"rollForward": "LatestMajor",
             "framework": {"name": "Microsoft.NETCore.App", "version": "3.1.0"}}})");
}

std::string linux_dotnet(const std::string& package) { return from_conda(package + "/lib/dotnet/dotnet"); }

std::string windows_dotnet(const std::string& version) { return from_conda("windows-dotnet-" + version + "/dotnet"); }

// The tests' other Wine programs run with mscoree turned off, so that Wine does not offer to install Mono.
Arguments dotnet_environment() { return {"env", "WINEDLLOVERRIDES=", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}; }

Arguments piped(const Arguments& command) {
  return Arguments{"bash", "-o", "pipefail", "-c", R"(true | "$@" 2>&1 | cat)", "bash"} + command;
}

int managed_line(const std::string& file, const std::string& text) {
  return static_cast<int>(line_with("tests/workloads/managed/" + file, text));
}

}  // namespace prof::test
