// What functions and threads are called, in several languages, and that those names can be typed back.

#include <set>

#include "core/base/text/split.h"
#include "tests/e2e/built_library.h"
#include "tests/support/catch.h"
#include "tests/support/tolerance.h"

namespace prof::test {
namespace {

// The Function column of a report of the library, for the rows with time of their own.
std::vector<std::string> busy_labels(const Workbench& bench) {
  const std::string text = bench.output({"report", "--module", binary_in(bench)});
  std::size_t column = std::string_view::npos;
  std::vector<std::string> labels;
  for (std::string_view line : split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.ends_with("  Function")) column = line.rfind(' ') + 1;
    if (line.size() > column && std::isdigit(line[line.find_first_not_of(' ')]))
      labels.emplace_back(line.substr(column));
  }
  return labels;
}

ON_BOTH_SYSTEMS("lambdas, instances and overloads each have a row and a label, which can be typed back") {
  write_text(bench / "a.cpp", R"(#include "tests/workloads/burn.h"
    #define INLINED __attribute__((always_inline))
    template <class F> static SEPARATE void call(F f) { f(); STAY_ON_STACK(); }
    template <class F> static inline INLINED void burn_for(F f) { BURN(f()); }
    template <class T> struct Key {};
    template <class T> SEPARATE bool operator<(Key<T>, Key<T>) { BURN(5000 * sizeof(T)); return true; }
    SEPARATE void mix(int) { BURN(9000); }
    SEPARATE void mix(float) { BURN(9100); }
    EXPORTED void plugin_round(unsigned n) {
      call([n]() INLINED { BURN(8000 + n % 7); });
      call([n]() INLINED { BURN(9000 + n % 5); });
      burn_for([] { return 7000; }); burn_for([] { return 7100; });
      mix(Key<char>() < Key<char>()); mix(1.0f * (Key<short>() < Key<short>()));
      STAY_ON_STACK();
    }
    #ifdef _MSC_VER
    extern "C" { int _fltused; }
    #endif
  )");
  const Arguments scripts = bench.is_wine() ? Arguments{"mingw -g", "msvc -g"} : Arguments{"gnu -g", "gnu -g -flto"};
  for (const std::string& script : scripts) {
    build(bench, "source=\"-O2 -I$0 a.cpp\"; " + script);
    bench.record({"load", load_path(bench), "run", bench.is_wine() ? "2.5" : "0.8"});
    std::set<std::string> labels;
    for (const std::string& label : busy_labels(bench)) {
      CAPTURE(script, label);
      const Report report = bench.report({"--module", binary_in(bench), "--function", label});
      if (report.samples() < 4 || label.starts_with("plugin_round") == (label.find("lambda") == std::string::npos))
        continue;
      CHECK(labels.insert(label).second);
      CHECK(report.samples() < 0.3 * bench.report().samples());
      CHECK_THAT(bench.output({"annotate", label}), Contains("BURN("));
      CHECK(bench.run_prof({"diff", "prof.data", "prof.data", "--function", label}).status == 0);
    }
    CAPTURE(script, labels);
    CHECK(labels.size() >= 8);
    for (const char* label : {"mix(int)", "mix(float)", "operator<<char>", "operator<<short>"})
      CHECK(labels.contains(label));
  }
}

TEST_CASE("either name of a folded pair selects it, and a function's name its outlined parts") {
  const Workbench bench;
  write_text(bench / "a.cpp", R"(#include "tests/workloads/burn.h"
    SEPARATE void left() { BURN(7000); }
    SEPARATE void right() { BURN(7000); }
    extern "C" SEPARATE void spread() {
      #pragma omp parallel num_threads(1)
      BURN(21000);
    }
    EXPORTED void plugin_round(unsigned) { left(); right(); spread(); STAY_ON_STACK(); })");
  build(bench,
        "source=\"-O2 -I$0 a.cpp\"; gnu -g -fopenmp -fvisibility=hidden -ffunction-sections -B/usr/lib/llvm-19/bin "
        "-fuse-ld=lld -Wl,--icf=all");
  bench.record({"load", "./libp.so", "run", "0.3"});
  for (const char* name : {"left", "right", "left [folded with right]"}) {
    CHECK_THAT(bench.output({"annotate", name}), Contains("BURN(7000)"));
    CHECK(bench.report({"--function", name}).samples() > 50);
  }
  CHECK_THAT(bench.output({"annotate", "spread"}), Contains("BURN(21000)"));
}

TEST_CASE("Fortran's procedures have the names of their source") {
  need_tools({"gfortran"});
  const Workbench bench;
  write_text(bench / "a.f90", R"(module solver
    contains
      subroutine relax(n)
        real(8), volatile :: x
        do i = 1, n
          x = x * 0.5d0 + 1
        end do
      end subroutine
    end module
    subroutine plugin_round() bind(c)
      use solver
      call relax(50000)
    end subroutine)");
  build(bench, "gfortran -O1 -g -shared -fPIC a.f90 -o libp.so");
  bench.record({"load", "./libp.so", "run", "0.2"});
  CHECK(bench.report({"--module", "libp"}).json.at("rows").at(0).at("function") == "solver::relax");
  CHECK_THAT(bench.output({"annotate", "relax"}), Contains("x * 0.5d0"));
}

// `late` has OpenSSL's shape on Windows: its entry begins after its first instructions, and describes none of its
// pushes.
constexpr const char* assembly = R"(
%macro burn 0
        mov ebx, edx ; the second argument on Windows, and the third on Linux
%%again: times 4 imul rax, rax
        dec ebx
        jnz %%again
%endmacro
        section .text
        global kernel, late
kernel: push rbx
        push rbp
        sub rsp, 40
        burn
.second: burn
plain_label: burn
        call helper
        add rsp, 40
        pop rbp
        pop rbx
        ret
helper: push rbx
        burn
        pop rbx
        ret
late:   mov [rsp - 16], rdi
L$begin: push rbx
        burn
        pop rbx
        ret
L$end:
%ifidn __OUTPUT_FORMAT__, win64
        section .pdata rdata align=4
        dd L$begin wrt ..imagebase, L$end wrt ..imagebase, info wrt ..imagebase
        section .xdata rdata align=8
info:   db 1, 0, 0, 0
%else
        section .note.GNU-stack noalloc noexec nowrite progbits
%endif
)";

ON_BOTH_SYSTEMS("assembly with local labels and no unwind tables has its functions' names, and its callers") {
  need_tools({"nasm"});
  write_text(bench / "k.asm", assembly);
  // Rounds of one length can keep step with the sampling timer.
  write_text(bench / "a.cpp", R"(#include "tests/workloads/burn.h"
    extern "C" void kernel(int, int, int), late(int, int, int);
    EXPORTED void plugin_round(unsigned number) {
      const int turns = 3000 + number * 2654435761U % 4001;
      kernel(0, turns, turns);
      late(0, turns, turns);
      STAY_ON_STACK();
    })");
  build(bench, std::string("source=\"-O2 -I$0 a.cpp k.o\"; ") +
                   (bench.is_wine() ? "nasm -fwin64 -g k.asm -o k.o; msvc -g" : "nasm -felf64 k.asm -o k.o; gnu -g"));
  bench.record({"load", load_path(bench), "run", "1"});
  const Report report = bench.report({"--module", binary_in(bench)});
  const auto folded = bench.folded({"--module", binary_in(bench)});
  for (const auto& [stack, share] :
       {std::pair("plugin_round;kernel", 0.8), {"kernel;helper", 0.2}, {"plugin_round;late", 0.2}})
    CHECK(share_with(folded, stack) == Approx(share).margin(share_tolerance(share, report.samples(), 0.03)));
  for (const char* label : {"again", ".second", "plain_label", "L$"}) CHECK_FALSE(report.has(label));
  CHECK(report.whole_share() > 0.98);
  CHECK(report.json.at("inferred_samples").get<double>() > 0.9 * report.samples());
  CHECK_THAT(bench.output({"report", "--view", "summary"}), Contains("no unwind tables"));
}

TEST_CASE("a function that is one jump keeps its name, and only an incremental link's table has thunks") {
  need_tools({"nasm"});
  const bool is_incremental = GENERATE(false, true);
  const Workbench bench;
  write_text(bench / "k.asm",
             std::string("section .text\nglobal first, api\n") + (is_incremental ? "times 5 int3" : "ret") +
                 "\nfirst: jmp near other\napi: jmp near worker\nalign 64, int3\nworker: inc eax\nret\n"
                 "align 16, int3\nother: ret\n");
  build(bench, "nasm -fwin64 k.asm -o k.o; source=k.o; msvc -Wl,/export:api,/export:first");
  const std::string api = is_incremental ? "1005" : "1001";
  CHECK_THAT(bench.output({"symbols", "p.dll", "--address", api}),
             Contains(is_incremental ? "first [thunk]" : "first"));
  CHECK_THAT(bench.output({"symbols", "p.dll", "--address", "1040"}),
             Contains(is_incremental ? "api" : "p.dll+0x1040"));
}

ON_BOTH_SYSTEMS("a thread with no name is shown with its start function") {
  write_text(bench / "a.cpp", R"(#include <thread>
    #include "tests/workloads/burn.h"
    static SEPARATE void render_audio() { BURN(60000000); }
    EXPORTED void plugin_round(unsigned) { std::thread(render_audio).join(); })");
  build(bench, std::string("source=\"-O2 -I$0 a.cpp\"; ") + (bench.is_wine() ? "mingw -g" : "gnu -g"));
  bench.record({"load", load_path(bench), "rounds", "1"});
  CHECK_THAT(bench.output({"report", "--group-by", "thread"}), Contains("(render_audio)"));
}

}  // namespace
}  // namespace prof::test
