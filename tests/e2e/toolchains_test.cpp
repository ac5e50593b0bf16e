// Whole stacks and right shares, whichever compiler, linker, C library and kind of stack.

#include <fmt/core.h>

#include "tests/e2e/built_library.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

// It calls the plugin on a thread and from qsort, so that each stack passes through the C library twice.
constexpr const char* c_host = R"(#include <dlfcn.h>
  #include <pthread.h>
  #include <stdlib.h>
  static void (*plugin_round)(unsigned);
  static int compare(const void* left, const void* right) { static unsigned n; plugin_round(n++); return 0; }
  static void* work(void* unused) {
    for (int pair[2] = {0}, left = 1000; left > 0; --left) qsort(pair, 2, sizeof *pair, compare);
    return unused;
  }
  int main(void) {
    pthread_t thread;
    plugin_round = dlsym(dlopen("./libp.so", RTLD_NOW), "plugin_round");
    pthread_create(&thread, 0, work, 0);
    work(0);
    return pthread_join(thread, 0);
  })";

void check_plugin(const Workbench& bench, double floor) {
  const Report report = bench.report({"--module", binary_in(bench)});
  check_split(report, floor);
  CHECK(report.whole_share() >= 0.98);
}

void check_linux_toolchain(const std::string& compiler, const std::string& linker) {
  need_tools({compiler, "musl-gcc", "mold", "ld.gold"});
  const Workbench bench;
  write_text(bench / "host.c", c_host);
  build(bench, "gcc -O2 host.c -o glibc; musl-gcc -O2 host.c -o musl");
  for (const std::string level : {"-O0", "-O2", "-Os", "-O2 -flto"}) {
    if (compiler == "gcc" && linker == "lld" && level.ends_with("lto")) continue;  // lld cannot read GCC's bytecode
    // The plugin needs nothing of a C library, so one build serves both.
    build(bench, fmt::format("{} -g {} -B/usr/lib/llvm-19/bin -fuse-ld={} -shared -fPIC -nostdlib -fno-exceptions -I$0 "
                             "$0/tests/workloads/plugin.cpp -o libp.so",
                             compiler, level, linker));
    for (const char* host : {"./glibc", "./musl"}) {
      CAPTURE(compiler, linker, level, host);
      bench.output({"record", "--", host});
      check_plugin(bench, 0.03);
      CHECK(share_with(bench.folded({"--function", "plugin_round"}), "qsort") >= 0.98);
    }
  }
}

TEST_CASE("GCC's plugin has the known split and whole stacks, with each linker, C library and level") {
  check_linux_toolchain("gcc", GENERATE("bfd", "gold", "lld", "mold"));
}

TEST_CASE("clang's plugin has the known split and whole stacks, with each linker, C library and level") {
  check_linux_toolchain("clang-19", GENERATE("bfd", "gold", "lld", "mold"));
}

TEST_CASE("a DLL of either ABI has the known split and whole stacks, at each level", "[wine]") {
  const std::string script =
      GENERATE(as<std::string>(), "mingw -g ", "msvc -g ") + GENERATE("-O0", "-O2", "-Os", "-flto");
  CAPTURE(script);
  const Workbench bench(Workbench::System::Wine);
  build(bench, script);
  bench.record({"load", load_path(bench), "run", "1"});
  check_plugin(bench, 0.05);
}

TEST_CASE("code with no .eh_frame is unwound by a separate debug file's .debug_frame, or else by analysis") {
  const auto [script, is_inferred] = GENERATE(table<std::string, bool>(
      {{"link libp.so", false},
       {"objcopy --compress-debug-sections p.debug; mv p.debug elsewhere/libp.so.debug", false},
       {"rm p.debug", true}}));
  CAPTURE(script);
  const Workbench bench;
  build(bench, "gnu -g -fno-exceptions -fno-asynchronous-unwind-tables; split libp.so; " + script);
  bench.record({"load", "./libp.so", "run", "0.3"}, {"--symbol-path", "elsewhere"});
  const Report report = bench.report({"--module", "libp"});
  CHECK(report.whole_share() >= 0.98);
  CHECK(report.json.at("inferred_samples").get<double>() / report.samples() ==
        Approx(is_inferred ? 1 : 0).margin(0.05));
}

TEST_CASE("the first frame of a fiber, a coroutine, a goroutine or a static PIE is a root") {
  need_tools({"go", "musl-gcc"});
  const Workbench bench;
  const std::string busy = R"(#include "tests/workloads/burn.h"
    #include <stdbool.h>
    #include <stdlib.h>
    static SEPARATE void busy(void) { BURN(50000000); }
    static SEPARATE void first(void) { busy(); exit(0); }
    static char stack[1 << 16] __attribute__((aligned(16)));
  )";
  write_text(bench / "fiber.c", busy + R"(#include <ucontext.h>
    int main(void) {
      ucontext_t fiber;
      getcontext(&fiber);
      fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
      makecontext(&fiber, first, 0);
      setcontext(&fiber);
    })");
  write_text(bench / "zero.c", busy + R"(int main(void) {
      __asm__ volatile("mov %0, %%rsp; push $0; jmp *%1" :: "r"(stack + sizeof stack), "r"(first));
    })");
  write_text(bench / "plain.c", busy + "int main(void) { first(); }");
  write_text(bench / "a.go", R"(package main
    //go:noinline
    func busy() (x int) { for i := 0; i < 200000000; i++ { x = x*x + i }; return }
    func main() { done := make(chan int); go func() { done <- busy() }(); <-done })");
  write_text(bench / "start.s", ".globl _start, quit; _start: call begin; hlt; quit: mov $60, %eax; syscall\n");
  for (const char* script :
       {"gcc -O2 -I$0 fiber.c -o a", "gcc -O2 -I$0 zero.c -o a", "gcc -O2 -I$0 -static-pie plain.c -o a",
        "musl-gcc -O2 -I$0 -static plain.c -o a",
        "gcc -O2 -I$0 -static-pie -nostdlib -Dexit=quit -Dmain=begin plain.c start.s -o a",
        "rm a; GOCACHE=$PWD/cache go build -o a a.go", "rm a; GOCACHE=$PWD/cache go build -ldflags=-w -o a a.go"}) {
    CAPTURE(script);
    build(bench, script);
    bench.output({"record", "--", "./a"});
    const Report report = bench.report({"--function", "busy"});
    CHECK(report.samples() > 50);
    CHECK(report.whole_share() >= 0.98);
  }
}

TEST_CASE("the first frame of a fiber is a root, on Windows", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  write_text(bench / "a.cpp", R"(#include <windows.h>
    #include "tests/workloads/burn.h"
    static SEPARATE void CALLBACK in_fiber(void* home) { BURN(100000000); SwitchToFiber(home); }
    EXPORTED void plugin_round(unsigned) { SwitchToFiber(CreateFiber(0, in_fiber, ConvertThreadToFiber(nullptr))); })");
  build(bench, "source=\"-O2 -I$0 a.cpp\"; mingw -g");
  bench.record({"load", load_path(bench), "rounds", "1"});
  CHECK(bench.report({"--function", "in_fiber"}).whole_share() >= 0.98);
}

}  // namespace
}  // namespace prof::test
