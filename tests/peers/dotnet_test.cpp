#include <catch2/catch.hpp>

#include <filesystem>

#include "tests/support/workbench.h"

namespace prof::test {

TEST_CASE("a .NET function that calls a native library is named on a whole stack", "[hosts]") {
  need_tools({"dotnet"});
  const Workbench bench;
  write_text(bench / "Host.cs", R"(
    using System.Runtime.CompilerServices;
    using System.Runtime.InteropServices;
    static class Host {
      [DllImport(")" + bench.plugin() +
                                    R"(")] static extern void plugin_round(uint number);
      [MethodImpl(MethodImplOptions.NoInlining)] static void ManagedCaller(uint number) { plugin_round(number); }
      static void Main() {
        for (uint number = 0; number < 5000; number++) ManagedCaller(number);
        System.Console.WriteLine(System.Environment.ProcessId);
      }
    })");
  write_text(
      bench / "Host.csproj",
      R"(<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType><UseAppHost>false</UseAppHost>
    <NuGetAudit>false</NuGetAudit><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework></PropertyGroup></Project>)");
  const Arguments quiet{"env",
                        "DOTNET_CLI_TELEMETRY_OPTOUT=1",
                        "DOTNET_NOLOGO=1",
                        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
                        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1",
                        "HOME=" + bench.path()};
  output_of(quiet + Arguments{"dotnet", "build", "--source", ".", "--disable-build-servers", "-o", "out"},
            bench.path());
  const std::string pid =
      output_of(quiet + Arguments{"DOTNET_PerfMapEnabled=3"} + bench.prof({"record", "--", "dotnet", "out/Host.dll"}),
                bench.path());
  std::filesystem::remove("/tmp/perf-" + std::to_string(std::stoi(pid)) + ".map");

  const auto stacks = bench.folded({"--function", "plugin_round"});
  CHECK(share_with(stacks, "Host::ManagedCaller") > 0.95);
  CHECK(share_with(stacks, "[truncated]") < 0.05);
  check_split(bench.report({"--module", "plugin"}), 0.04);
}

}  // namespace prof::test
