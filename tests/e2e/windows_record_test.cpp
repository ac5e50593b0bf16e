#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr auto wine = Workbench::System::Wine;

// In clock ticks, of the Linux process behind a Wine program.
long cpu_time_of(const Program& program) {
  std::istringstream fields(read_text("/proc/" + std::to_string(program.pid()) + "/stat"));
  std::string field;
  for (int index = 0; index < 14; ++index) fields >> field;
  return std::stol(field);
}

TEST_CASE("a stripped host's PDB DLL and MinGW DLL are both named, and either system reports the same", "[wine]") {
  need_tools({"x86_64-w64-mingw32-gprof"});
  const Workbench bench(wine);
  bench.record({"load", "Z:" + workload("pe/pdb_plugin.dll"), "run", "3", "unload", "load", bench.plugin(), "run", "3",
                "unload"});
  for (const auto& [module, scope] : {std::pair("PDB_PLUGIN.DLL", "alpha"), std::pair("gnu_plugin", "delta")}) {
    const Report report = bench.report({"--module", module});
    check_split(report, 0.05, scope);
    CHECK(report.whole_share() >= 0.99);
    CHECK(bench.report({"--module", module, "--group-by", "line"}).json.at("rows").at(0).at("line") ==
          line_with("tests/workloads/plugin.cpp", "the line of six"));
  }

  output_of(prof_command(
                {"record", "-o", "linux.data", "--", workload("host"), "load", workload("libplugin.so"), "run", "0.3"}),
            bench.path());
  for (const char* file : {"prof.data", "linux.data"}) {
    for (const char* view : {"hotspots", "top-down", "gprof", "summary"}) {
      const Arguments report{"report", file, "--view", view};
      CHECK(bench.output(report) == output_of(prof_command(report), bench.path()));
    }
  }

  bench.output({"export", "--format", "gmon", "--module", "gnu_plugin", "-o", "gmon.out"});
  CHECK_THAT(
      output_of({"x86_64-w64-mingw32-gprof", "-b", "-p", workload("pe/gnu_plugin.dll"), "gmon.out"}, bench.path()),
      Matches(R"([^]*name *\n +[56]\d\.\d+ [^\n]*delta::six[^]*)"));
}

TEST_CASE("a relocated MinGW DLL has names and lines in every DWARF version", "[wine]") {
  const Workbench bench(wine);
  Arguments words{"load", bench.plugin()};
  for (const std::string version : {"2", "3", "4"}) {
    const std::string name = "v" + version + ".dll";
    output_of({"x86_64-w64-mingw32-g++-posix", "-O2", "-gdwarf-" + version, "-shared", "-static",
               "-Wl,--image-base,0x300000000", "-I", source_path(""), source_path("tests/workloads/plugin.cpp"), "-o",
               bench / name});
    words = words + Arguments{"load", name, "run", "0.3"};
  }
  bench.record(words);
  for (const char* module : {"v2", "v3", "v4"}) {
    const Json rows = bench.report({"--module", module, "--group-by", "function,line"}).json.at("rows");
    CAPTURE(rows);
    CHECK(std::ranges::any_of(rows, [](const Json& row) {
      return row.at("function") == "dsp::six(unsigned int)" &&
             row.at("line") == line_with("tests/workloads/plugin.cpp", "the line of six");
    }));
  }
}

TEST_CASE("a thread that runs in short bursts among 200 sleepers has its time in its code", "[wine]") {
  const Workbench bench(wine);
  const Outcome recording =
      bench.record({"load", bench.plugin(), "sleepers", "200", "clock", "bursts", "500", "clock"});
  const Report report = bench.report();
  // The thread's clock also has what its sleeps, and the stops during them, have cost.
  const double clock = clock_in(recording.out);
  const double sampled = report.sum("total_seconds", "plugin_round");
  CHECK(sampled > clock / 3);
  CHECK(sampled < clock * 1.05);
  CHECK(sampled + report.unseen() > clock * 0.9);
  CHECK(report.sum("total_seconds", "Sleep") < 0.15 * report.seconds());
}

// Under Wine, IsWow64Process is true for the first moments of a 64-bit process, which is when a job announces it.
TEST_CASE("every one of a command's many short children is sampled", "[wine]") {
  const Workbench bench(wine);
  constexpr std::size_t children = 30;
  Arguments words;
  for (std::size_t child = 0; child < children; ++child)
    words = words + Arguments{"child", "load", bench.plugin(), "run", "0.15", "end"};
  CHECK_THAT(bench.record(words).err, !Contains("32-bit"));
  CHECK(bench.report({"--module", bench.plugin_name(), "--group-by", "process"}).json.at("rows").size() == children);
}

TEST_CASE("a module is found by its name in another case, in any alphabet", "[wine]") {
  const Workbench bench(wine);
  bench.record({"copy", bench.plugin(), "łódź.dll", "load", "./łódź.dll", "run", "0.3"});
  CHECK(bench.report({"--module", "ŁÓDŹ.DLL"}).has("::six"));
}

TEST_CASE("thirty hard kills of prof.exe never leave the target frozen", "[wine]") {
  const Workbench bench(wine);
  Program host(bench.host({"load", bench.plugin(), "pid", "run", "3000"}));
  const std::string pid = Workbench::pid_of(host);
  std::mt19937 random(1);
  for (int kill = 0; kill < 30; ++kill) {
    std::filesystem::remove(bench / "prof.data");
    Program recorder(bench.prof({"record", "-p", pid}), bench.path());
    bench.await_recording();
    std::this_thread::sleep_for(std::chrono::milliseconds((kill % 10 == 0 ? 1200 : 50) + random() % 100));
    recorder.signal(SIGKILL);
    recorder.wait();
    const long before = cpu_time_of(host);
    for (int waits = 0; cpu_time_of(host) < before + 3; ++waits) {
      if (waits == 1000) FAIL("the target is frozen after kill " << kill);
      std::this_thread::sleep_for(10ms);
    }
    if (kill % 10 == 0)
      CHECK(Report{Json::parse(output_of(prof_command({"report", "--format", "json"}), bench.path()))}.samples() > 0);
  }
}

TEST_CASE("a corrupt PDB costs only its own module's names", "[wine]") {
  const Workbench bench(wine);
  output_of(
      {"clang-19", "--target=x86_64-pc-windows-msvc", "-B/usr/lib/llvm-19/bin", "-fuse-ld=lld", "-O2", "-g", "-shared",
       "-nostdlib", "-Wl,/noentry", "-I", source_path(""), source_path("tests/workloads/plugin.cpp"), "-o", "bad.dll"},
      bench.path());
  write_text(bench / "bad.pdb", read_text(bench / "bad.pdb").substr(0, 9000));
  bench.record({"load", "bad.dll", "run", "0.3", "load", bench.plugin(), "run", "0.3"});
  const Report report = bench.report();
  CHECK((report.has("delta::six") && report.has("bad.dll+0x")));
  CHECK_THAT(bench.output({"symbols"}), Contains("bad.pdb: it is damaged"));
}

TEST_CASE("a stack goes on through generated code, and says that the caller is inferred", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  write_text(bench / "jit.c", R"(
    #include <windows.h>
    static const char code[] = "\x48\x83\xec\x28\xff\xd2\x90\x48\x83\xc4\x28\xc3";  // calls its second argument
    int main(int count, char** words) {
      FARPROC round = GetProcAddress(LoadLibraryA(words[1]), "plugin_round");
      void (*call)(int, FARPROC) = memcpy(VirtualAlloc(0, 4096, MEM_COMMIT, PAGE_EXECUTE_READWRITE), code, sizeof code);
      for (int number = 0; number < 3000; ++number) call(number, round);
      return 0;
    })");
  output_of({"x86_64-w64-mingw32-gcc-posix", "-O2", "-g", "jit.c", "-o", "jit.exe"}, bench.path());
  CHECK_THAT(bench.run_prof({"record", "--", "jit.exe", bench.plugin()}).err, Contains("made at run time"));
  const auto stacks = bench.folded({"--function", "plugin_round"});
  CHECK(share_with(stacks, ";main;[jit] [caller inferred];plugin_round") > 0.98);
  CHECK(share_with(stacks, "[truncated]") < 0.02);
}

TEST_CASE("prof.exe needs no DLL but the system's", "[wine]") {
  need_tools({"x86_64-w64-mingw32-objdump"});
  const std::string imports =
      output_of({"sh", "-c", "x86_64-w64-mingw32-objdump -p \"$0\" | grep 'DLL Name'", Workbench(wine).prof({}).at(1)});
  CHECK_THAT(imports, Contains("KERNEL32") && !Contains("lib") && !Contains("WINHTTP"));
}

}  // namespace
}  // namespace prof::test
