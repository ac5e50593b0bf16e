// 32-bit hosts, with the 64-bit prof. Their calls are counted in calls_test.cpp, beside those of 64-bit ones.

#include <csignal>
#include <filesystem>
#include <thread>

#include "tests/e2e/built_library.h"
#include "tests/e2e/counted_plugin.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using System = Workbench::System;
constexpr auto thirty_two = Workbench::Bits::ThirtyTwo;

Arguments each_sampler(const Workbench& bench) {
  if (bench.is_wine()) return {};
  return {"--sampler", GENERATE("perf", "ptrace")};
}

double split_floor(const Workbench& bench) { return bench.is_wine() ? 0.05 : 0.03; }

IN_32_BIT_HOSTS("a stripped host's plugin has its split, on whole stacks, and gprof reads it") {
  bench.record({"load", bench.plugin(), "run", "1.5", "bursts", "50", "churn", "10"}, each_sampler(bench));
  const Report report = bench.report({"--module", bench.plugin_name()});
  check_split(report, split_floor(bench));
  CHECK(report.whole_share() >= 0.98);
  CHECK(report.row("::six").at("line") == line_with("tests/workloads/plugin.cpp", "void six("));
  CHECK_THAT(bench.output({"annotate", "six", "--asm"}), Contains("imul e") && Contains("the line of six"));

  bench.output({"export", "--format", "gmon", "--module", bench.plugin_name(), "-o", "gmon.out"});
  const std::string flat = output_of({bench.is_wine() ? "i686-w64-mingw32-gprof" : "gprof", "-b", "-p",
                                      bench.plugin().substr(bench.is_wine() ? 2 : 0), "gmon.out"},
                                     bench.path());
  CHECK(flat.find("::six(") < flat.find("::three("));
  CHECK(flat.find("::three(") < flat.find("::one("));
  CHECK_THAT(flat, Contains("::one("));
}

TEST_CASE("a 32-bit host of the MSVC ABI with no tables has whole stacks through a plugin with a PDB", "[wine]") {
  const Workbench bench(System::Wine, thirty_two);
  for (const auto& [from, to] : {std::pair("msvc_host.exe", "host.exe"), {"pe/pdb_plugin.dll", "plugin.dll"}})
    std::filesystem::copy_file(bench.own_workload(from), bench / to);
  bench.output({"record", "--", "host.exe"});
  const Report report = bench.report({"--module", "plugin.dll"});
  check_split(report, 0.05);
  CHECK(report.whole_share() >= 0.98);

  // start, play and process_block have no names.
  double with_each_caller = 0;
  double all = 0;
  for (const auto& [stack, periods] : bench.folded({"--function", "plugin_round"})) {
    const std::size_t first = stack.find("BaseThreadInitThunk;host.exe+");
    const std::string callers =
        first == std::string::npos ? "" : stack.substr(first, stack.find("plugin_round") - first);
    with_each_caller += std::ranges::count(callers, ';') == 4 ? periods : 0;
    all += periods;
  }
  CHECK(with_each_caller >= 0.98 * all);
}

TEST_CASE("a 32-bit plugin's PDB can be replaced while its frame data is in use", "[wine]") {
  const Workbench bench(System::Wine, thirty_two);
  build(bench, "msvc --target=i686-pc-windows-msvc -g -fomit-frame-pointer");
  Program host(bench.host({"load", load_path(bench), "pid", "await", "go", "run", "1", "say", "warm", "await", "end"}),
               bench.path());
  Program recorder(bench.prof({"record", "-p", Workbench::pid_of(host)}), bench.path());
  bench.await_recording();
  bench.touch("go");
  host.wait_for_output("warm");
  write_text(bench / "next.pdb", "another build");
  output_of(bench.host({"copy", "next.pdb", "p.pdb"}), bench.path());
  CHECK(read_text(bench / "p.pdb") == "another build");
  bench.touch("end");
  CHECK(recorder.wait().status == 0);
  CHECK(bench.report().has("::three"));
  CHECK_THAT(bench.output({"report", "--function", "three"}), !Contains("inferred"));
}

TEST_CASE("the native frames around 32-bit .NET's code are kept, and a note says that it is not named", "[wine]") {
  const Workbench bench(System::Wine, thirty_two);
  // A stand-in: conda-forge has no 32-bit .NET.
  std::filesystem::copy_file(bench.own_workload("pe/gnu_plugin.dll"), bench / "coreclr.dll");
  const Outcome outcome = bench.record({"load", ".\\coreclr.dll", "load", bench.plugin(), "through-jit", "run", "1"});
  CHECK_THAT(outcome.err, Contains("not named in 32-bit .NET"));
  CHECK(bench.report({"--function", "plugin_round"}).whole_share() > 0.98);
  CHECK(share_with(bench.folded({"--function", "plugin_round"}), ";[jit]") > 0.98);
}

TEST_CASE("hard stacks of 32-bit code are whole") {
  const Workbench bench(System::Linux, thirty_two);
  const Arguments sampler = each_sampler(bench);
  const std::vector<std::pair<std::string, std::string>> entries{{"through_signal", ";handler;innermost"},
                                                                 {"through_realigned", ";through_realigned;innermost"},
                                                                 {"in_system_calls", ";getppid;__kernel_vsyscall"},
                                                                 {"in_vdso", ";__vdso_clock_gettime"}};
  Arguments words{"load", bench.own_workload("libstacks.so")};
  for (const auto& entry : entries) words = words + Arguments{"use", entry.first, "run", "0.3"};
  bench.record(words, sampler);
  for (const auto& [entry, expected] : entries) {
    CAPTURE(sampler, entry);
    CHECK(share_with(bench.folded({"--function", entry}), expected) > 0.5);
    CHECK(bench.report({"--function", entry}).whole_share() > 0.98);
  }
}

IN_32_BIT_HOSTS("a running host is found by its module, and its waits have stacks") {
  if (!bench.is_wine()) need_ptrace_attach();
  const std::string copy = bench.is_wine() ? "narrow_one.dll" : "libnarrow_one.so";
  std::filesystem::copy_file(bench.plugin().substr(bench.is_wine() ? 2 : 0), bench / copy);
  Program host(bench.host({"load", "./" + copy, "sleepers", "1", "pid", "bursts", "100000"}), bench.path());
  const std::string pid = Workbench::pid_of(host);
  CHECK_THAT(bench.output({"ps", "--module", "narrow_one"}), Contains(pid) && Contains("host"));
  bench.output(Arguments{"record", "--module", "narrow_one", "--wall", "-d", "1"} + each_sampler(bench));
  CHECK(bench.report({"--time", "running"}).has("::six"));
  const Report waits = bench.report({"--time", "waiting"});
  CHECK(waits.seconds() > 1);
  CHECK(waits.whole_share() > 0.95);
  CHECK(share_with(bench.folded({"--time", "waiting"}), bench.is_wine() ? ";NtWaitFor" : "nanosleep") > 0.5);
}

IN_32_BIT_HOSTS("programs of each size start the other, and all are sampled and counted in one recording") {
  const Workbench wide(bench.is_wine() ? System::Wine : System::Linux);
  const Arguments work{"rounds", "10", "use", "steady", "run", "0.3"};
  const Arguments words = Arguments{"load", counted(wide)} + work + Arguments{"start"} +
                          bench.host_for_prof(Arguments{"load", counted(bench)} + work) + Arguments{"start"} +
                          wide.host_for_prof(Arguments{"load", counted(wide), "rounds", "10"}) +
                          Arguments{"end", "end"};
  bench.output(Arguments{"record", "--count-calls", "*counted*", "--function", "fibonacci", "--"} +
               wide.host_for_prof(words));
  for (const auto& [own, calls] : {std::pair(&wide, 300), {&bench, 150}}) {
    const std::string module = own->own_workload(bench.is_wine() ? "pe/counted_mingw.dll" : "libcounted.so").substr(1);
    CAPTURE(module);
    const Report counts = bench.report({"--module", module, "--view", "calls"});
    CHECK(calls_to(counts, "fibonacci") == calls);
    CHECK(counts.json.at("counted_from_first_call") == true);
    CHECK(bench.report({"--module", module}).row("steady").at("self_samples") > 5);
  }
}

IN_32_BIT_HOSTS("a host runs on after thirty hard kills of a prof that counts its calls") {
  if (!bench.is_wine()) need_ptrace_attach();
  Program host(bench.host({"load", counted(bench), "pid", "threads", "2", "600"}), bench.path());
  const std::string pid = Workbench::pid_of(host);
  const Arguments record{"record", "-p", pid, "--time-calls", "*counted*"};
  for (int kill = 0; kill < 30; ++kill) {
    const PluginCode code(bench, host);
    const Program doomed(bench.prof(record), bench.path());
    // Most die while they start or attach. Every sixth dies as it writes the module's code.
    if (kill % 6 == 5) {
      code.await_change();
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(kill * (bench.is_wine() ? 20 : 5)));
    }
  }
  const Outcome last = bench.run_prof(record + Arguments{"-o", "last.data", "-d", "0.5"});
  CAPTURE(last.err);
  CHECK(last.status == 0);
  CHECK(calls_to(bench.report({"last.data", "--view", "calls"}), "steady") > 100);
  CHECK(host.is_running());
}

TEST_CASE("a 32-bit program with epoll, signals, job control, fork and exec behaves as it does alone") {
  const Workbench bench;
  const Arguments options =
      GENERATE(Arguments{"--sampler", "ptrace", "-F", "5000"}, Arguments{"--time-calls", "sensitive"});
  const Outcome outcome = bench.run_prof(Arguments{"record"} + options + Arguments{"--", workload("32/sensitive")});
  CHECK(outcome.out == "0 interrupted, 50000 signals, 20 children\n");
  CHECK(outcome.status == 5);
}

// On Linux the library is not position-independent. On Windows it uses another DLL's variable without dllimport.
IN_32_BIT_HOSTS("an instruction that is rewritten after its library has been announced is left in place") {
  write_text(bench / "total.c", "int total[100];");
  write_text(bench / "p.c", R"(
    extern int total[];
    __attribute__((noipa)) void add(void) { ++total[99]; }
    void plugin_round(unsigned n) { add(); add(); if (total[99] != 2 * (n + 1)) __builtin_trap(); })");
  build(bench,
        bench.is_wine()
            ? "cc='i686-w64-mingw32-gcc-posix -O2 -shared'; $cc total.c -o total.dll; $cc p.c total.dll -o p.dll"
            : "gcc -m32 -O2 -fno-pic -shared -Wl,-z,notext,-z,pack-relative-relocs,-Bsymbolic p.c total.c -o libp.so");
  bench.record({"load", load_path(bench), "rounds", "10"}, {"--time-calls", binary_in(bench), "--probes", "patch"});
  CHECK(bench.report({"--view", "calls", "--all-functions"}).row("add").at("not_counted") ==
        "its first instructions cannot be moved");
}

TEST_CASE("no hook covers the place to which a nameless part of a 32-bit DLL jumps back", "[wine]") {
  const Workbench bench(System::Wine, thirty_two);
  write_text(bench / "p.s", R"(
    .globl _plugin_round
_plugin_round:
    push %ebp; mov %esp, %ebp; testl $1, 8(%ebp); jz 2f
    push %esi; push %edi; push %ebx; pop %ebx; pop %edi; pop %esi
1:  pop %ebp; ret
    .globl _other
_other:
    mov $1, %eax; ret
2:  xor %eax, %eax; jmp 1b)");
  build(bench, "source=p.s; msvc --target=i686-pc-windows-msvc -Wl,/safeseh:no,/export:plugin_round,/export:other");
  bench.record({"load", load_path(bench), "rounds", "10"}, {"--time-calls", "p.dll"});
  CHECK(calls_to(bench.report({"--view", "calls"}), "plugin_round") == 10);
}

TEST_CASE("the names of 32-bit Windows code lose their decorations, wherever they come from") {
  const Workbench bench;
  write_text(bench / "p.c", R"(
    __declspec(dllexport) int plain(int a) { return a + 1; }
    __declspec(dllexport) int _underscored(int a) { return a + 2; }
    __declspec(dllexport) int __stdcall Zip(int a, int b) { return a * b; }
    __declspec(dllexport) int __fastcall fast(int a, int b) { return a - b; })");
  const std::string msvc =
      "clang-19 --target=i686-pc-windows-msvc -B/usr/lib/llvm-19/bin -fuse-ld=lld -nostdlib -Wl,/noentry";
  const std::string mingw = "i686-w64-mingw32-gcc-posix -nostdlib -Wl,-e,0";
  for (const std::string& compiler : {msvc, msvc + " -g", msvc + " -Wl,/debug", mingw, mingw + " -g", mingw + " -s"}) {
    CAPTURE(compiler);
    build(bench, compiler + " -O2 -shared p.c -o p.dll");
    Arguments options{"symbols", "p.dll", "--format", "json"};
    for (const char* address : {"0x1000", "0x1010", "0x1020", "0x1030"})
      options = options + Arguments{"--address", address};
    const Json answer = Json::parse(bench.output(options));
    Arguments names;
    for (const Json& address : answer.at("addresses")) names.push_back(address.at("frames").at(0).at("function"));
    CHECK(names == Arguments{"plain", "_underscored", "Zip", "fast"});
  }
}

TEST_CASE("an ARM file is refused by name, with no advice") {
  const Workbench bench;
  const auto [target, name] =
      GENERATE(table<std::string, std::string>({{"aarch64-linux-gnu", "ARM64"},
                                                {"armv7-linux-gnueabi", "32-bit ARM"},
                                                {"aarch64-pc-windows-msvc -Wl,/noentry", "ARM64"}}));
  build(bench,
        "echo 'int f() { return 1; }' >p.c; clang-19 -B/usr/lib/llvm-19/bin -fuse-ld=lld -shared -nostdlib p.c -o "
        "p.dll --target=" +
            target);
  const Outcome outcome = bench.run_prof({"symbols", "p.dll"});
  CHECK(outcome.status == 1);
  CHECK(outcome.err == "error: cannot read '" + bench / "p.dll" + "': it is for " + name +
                           ", and prof reads only x86-64 and 32-bit x86\n");
}

}  // namespace
}  // namespace prof::test
