#include <csignal>
#include <filesystem>
#include <fstream>

#include "tests/support/catch.h"
#include "tests/support/managed_hosts.h"
#include "tests/support/tolerance.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;

class DotnetBench : public Workbench {
 public:
  explicit DotnetBench(const std::string& version = "10", const std::string& debug = "portable")
      : Workbench(System::Wine), runtime_(windows_dotnet(version)) {
    build_dotnet_host(*this, debug);
  }

  Arguments app(const Arguments& words) const { return Arguments{"Z:" + runtime_ + "/dotnet.exe", "App.dll"} + words; }
  Arguments app_alone(const Arguments& words) const { return dotnet_environment() + Arguments{"wine"} + app(words); }

  // Returns what prof has said.
  std::string record_app(const Arguments& words, const Arguments& options = {}) const {
    const Outcome outcome =
        run(dotnet_environment() + prof(Arguments{"record"} + options + Arguments{"--"} + app(words)), path());
    CAPTURE(outcome.err);
    REQUIRE(outcome.status == 0);
    CHECK_THAT(outcome.out, Matches("pid \\d+ \\.\r\ndone\r\n"));
    return outcome.err;
  }

  // From now on the app runs on a copy of the runtime. Returns the path of its data access library.
  fs::path copy_runtime() {
    fs::copy(runtime_, *this / "dotnet", fs::copy_options::recursive);
    runtime_ = *this / "dotnet";
    return fs::directory_iterator(runtime_ + "/shared/Microsoft.NETCore.App")->path() / "mscordaccore.dll";
  }

  void check_split() const {
    const Report native = report({"--function", "plugin_round"});
    const double heavy = native.row("App.Heavy").at("total_seconds");
    const double light = native.row("App.Light").at("total_seconds");
    CHECK(heavy / (heavy + light) == Approx(0.75).margin(share_tolerance(0.75, native.samples(), 0.05)));
    CHECK(heavy + light > 0.98 * native.seconds());
    CHECK(native.whole_share() > 0.98);
    CHECK(native.row("App.Heavy").at("module") == "App.dll");
  }

  void check_lines() const {
    const Report lines = report({"--function", "plugin_round", "--module", "App.dll", "--group-by", "function,line"});
    std::map<std::string, double> seconds;
    for (const Json& row : lines.json.at("rows")) {
      for (const char* method : {"Heavy", "Light"}) {
        if (row.at("line") == managed_line("App.cs", std::string("// the line of ") + method))
          seconds[method] += row.at("total_seconds").get<double>();
      }
    }
    CAPTURE(lines.json);
    CHECK(seconds["Heavy"] + seconds["Light"] > 0.95 * lines.seconds());
  }

 private:
  std::string runtime_;
};

TEST_CASE("C# methods that call a DLL 3 : 1 have whole stacks and their lines, also during collections", "[hosts]") {
  const char* version = GENERATE("10", "3.1");
  const char* mode = GENERATE("split", "collect");
  CAPTURE(version, mode);
  const DotnetBench bench(version);
  bench.record_app({mode, "4"});
  bench.check_split();
  bench.check_lines();
  CHECK_THAT(bench.output({"annotate", "Heavy"}), Contains("// the line of Heavy"));
  CHECK_THAT(bench.output({"symbols"}), Contains("App.dll: full"));
  CHECK_THAT(bench.output({"diff", "prof.data", "prof.data", "--module", "App"}), Contains("App.Heavy"));
}

TEST_CASE("a .NET host that is attached to late is named, and outlives a killed prof", "[hosts]") {
  const char* version = GENERATE("10", "3.1");
  CAPTURE(version);
  const DotnetBench bench(version, "embedded");
  Program host(bench.app_alone({"load", "0"}), bench.path());
  const std::string pid = Workbench::pid_of(host);
  {
    Program killed(bench.prof({"record", "-o", "killed.data", "-p", pid}), bench.path());
    bench.await_recording("killed.data");
    // Names are written twice a second.
    while (run(prof_command({"report", "killed.data"}), bench.path()).out.find("App.Heavy") == std::string::npos)
      REQUIRE(killed.is_running());
    killed.signal(SIGKILL);
    killed.wait();
  }
  bench.output({"record", "--wall", "-d", "4", "-p", pid});
  bench.touch("end");
  CHECK(host.wait().status == 0);
  bench.check_split();
  bench.check_lines();
  const Report waits = bench.report({"--time", "waiting", "--module", "App", "--exclude-module", "System.*"});
  CHECK(waits.sum("total_seconds", "App.Main(") > 3);
}

// The Linux ID of the helper of the prof that runs in the bench. Under Wine it is no child of that.
int helper_in(const Workbench& bench) {
  for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
    std::string words;
    std::getline(std::ifstream(process.path() / "cmdline"), words);
    std::error_code gone;
    if (words.find("internal-dotnet") != std::string::npos &&
        fs::equivalent(process.path() / "cwd", bench.path(), gone))
      return std::stoi(process.path().filename());
  }
  throw std::runtime_error("no helper is running");
}

TEST_CASE("a .NET host and its recording outlive a killed helper", "[hosts]") {
  const DotnetBench bench;
  Program host(bench.app_alone({"load", "0"}), bench.path());
  const std::string pid = Workbench::pid_of(host);
  Program recorder(bench.prof({"record", "-p", pid}), bench.path());
  const auto await_seconds = [&](double seconds) {
    while (true) {
      REQUIRE(recorder.is_running());
      const Outcome report = run(prof_command({"report", "--module", "App", "--format", "json"}), bench.path());
      if (report.status == 0 && Json::parse(report.out).at("seconds") > seconds) return;
    }
  };
  await_seconds(0);
  kill(helper_in(bench), SIGKILL);
  await_seconds(2);
  bench.touch("end");
  CHECK(host.wait().status == 0);
  CHECK(recorder.wait().status == 0);
  CHECK(bench.report({"--module", "plugin"}).seconds() > 1.5);
}

// Windows' single-file host is not to be had here. This has what prof knows one by: the runtime's export, in the
// program.
TEST_CASE("a single-file application costs only its methods' names", "[hosts]") {
  const Workbench bench(Workbench::System::Wine);
  write_text(bench / "single.c", R"(#include <windows.h>
    __declspec(dllexport) int DotNetRuntimeInfo;
    void native_work(void) { for (ULONGLONG end = GetTickCount64() + 1500; GetTickCount64() < end;) {} }
    int main(void) {
      void* code = VirtualAlloc(0, 4096, MEM_COMMIT, PAGE_EXECUTE_READWRITE);
      memcpy(code, "\x48\x83\xec\x28\xff\xd1\x48\x83\xc4\x28\xc3", 11);  // calls its argument
      ((void (*)(void*))code)(native_work);
    })");
  output_of({"x86_64-w64-mingw32-gcc-posix", "-g", "single.c", "-o", "single.exe"}, bench.path());
  const Outcome outcome = bench.run_prof({"record", "--", "single.exe"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains(".NET's methods have no names") && Contains("single-file"));
  CHECK(share_with(bench.folded(), "native_work") > 0.5);
}

TEST_CASE(".NET stacks are whole through catch blocks, callbacks and precompiled code", "[hosts]") {
  const char* version = GENERATE("10", "3.1");
  CAPTURE(version);
  const DotnetBench bench(version);
  bench.record_app({"twisted", "3"});
  const auto stacks = bench.folded({"--function", "plugin_round"});
  CHECK(share_with(stacks, "[truncated]") < 0.02);
  CHECK(share_with(stacks, "App.Twisted") > 0.98);
  for (const char* through : {"App.Catching(UInt32);App.Light", "qsort", "Generic.List<System.__Canon>.Sort"}) {
    CAPTURE(through);
    CHECK(share_with(stacks, through) > 0.15);
  }
  CHECK(bench.report().row("App.Catching").at("module") == "App.dll");
}

TEST_CASE("a dynamic method does not get the name of the one that had its address", "[hosts]") {
  const DotnetBench bench("3.1");  // under Wine, 10 crashes when it frees one, also with no profiler
  bench.record_app({"dynamic", "4"});
  const auto stacks = bench.folded({"--function", "plugin_round"});
  CHECK(share_with(stacks, "MadeEven(System.Runtime.CompilerServices.Closure);App.CalleeOfEven") > 0.2);
  CHECK(share_with(stacks, "MadeOdd(System.Runtime.CompilerServices.Closure);App.CalleeOfOdd") > 0.2);
  CHECK(share_with(stacks, "MadeEven(System.Runtime.CompilerServices.Closure);App.CalleeOfOdd") +
            share_with(stacks, "MadeOdd(System.Runtime.CompilerServices.Closure);App.CalleeOfEven") ==
        0);
}

TEST_CASE("a damaged or mismatched PDB costs only an assembly's lines", "[hosts]") {
  const DotnetBench bench;
  const bool is_damaged = GENERATE(true, false);
  const std::string pdb = read_text(bench / "App.pdb");
  write_text(bench / "App.cs", read_text(bench / "App.cs") + "class Later {}");
  build_dotnet_host(bench);
  write_text(bench / "App.pdb", is_damaged ? pdb.substr(0, pdb.size() / 2) : pdb);
  bench.record_app({"split", "1"});
  CHECK(bench.report().row("App.Heavy").at("line").is_null());
  CHECK_THAT(bench.output({"symbols"}), Contains(is_damaged ? "App.dll: names-only" : "App.dll: mismatch") &&
                                            Contains("put the portable App.pdb"));
}

TEST_CASE("a data access library that is missing, mismatched, crashing or hanging costs only names", "[hosts]") {
  DotnetBench bench;
  const fs::path library = bench.copy_runtime();
  const auto [fault, reason] = GENERATE(table<std::string, std::string>({{"missing", "cannot open"},
                                                                         {"other", "is of version"},
                                                                         {"__builtin_trap()", "crashed"},
                                                                         {"Sleep(-1)", "no answer"}}));
  CAPTURE(fault);
  fs::remove(library);
  if (fault == "other") {
    const fs::path other = fs::directory_iterator(windows_dotnet("3.1") + "/shared/Microsoft.NETCore.App")->path();
    fs::copy_file(other / library.filename(), library);
  } else if (fault != "missing") {
    write_text(bench / "fault.c", "#include <windows.h>\nvoid CLRDataCreateInstance(void) { " + fault + "; }");
    output_of({"x86_64-w64-mingw32-gcc-posix", "-shared", "fault.c", "-o", library}, bench.path());
  }
  CHECK_THAT(bench.record_app({"split", "2"}), Contains(".NET's methods have no names") && Contains(reason));
  const Report report = bench.report({"--module", "plugin"});
  // The app runs by the wall clock, so how much CPU time it gets depends on the machine's load.
  CHECK(report.seconds() > 0.5 * report.json.at("cpu_clock_seconds").get<double>());
  CHECK(report.has("six"));
}

}  // namespace
}  // namespace prof::test
