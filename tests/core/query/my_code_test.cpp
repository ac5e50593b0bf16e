// --just-my-code, --callers, and the kinds of External time in the kernel.

#include "core/query/call_tree.h"
#include "core/query/choose_source.h"
#include "core/query/health.h"
#include "core/query/hotspots.h"
#include "core/query/library_code.h"
#include "core/query/lines.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using Counts = std::map<std::string, std::uint64_t>;

// Puts the functions whose names start with the prefix, and their lines, into that file.
void move_to_file(Profile& profile, const std::string& prefix, const std::string& path) {
  for (auto& [module, symbols] : profile.symbols) {
    const SourceFileId file = symbols.files.add({path});
    for (const SymbolId id : symbols.symbols.ids()) {
      if (symbols.symbols[id].name.starts_with(prefix)) symbols.symbols[id].file = file;
    }
    for (auto& [address, chain] : symbols.locations) {
      for (Location& location : chain) location.file = symbols.symbols[location.symbol].file;
    }
  }
}

Profile with_headers(const Stacks& stacks) {
  Profile profile = profile_of(stacks);
  move_to_file(profile, "std::", "/usr/include/c++/12/cmath");
  return profile;
}

Counts samples_by_function(const Selection& selection, Cost Times::* part) {
  Counts counts;
  for (const Hotspot& row : hotspots(selection)) {
    if ((row.times.*part).samples > 0)
      counts[selection.functions()[*row.code.function].name] = (row.times.*part).samples;
  }
  return counts;
}

TEST_CASE("library sources are known by their paths, as each compiler spells them") {
  for (const char* path :
       {"/usr/include/c++/12/cmath", "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/vector",
        "/usr/lib/gcc/x86_64-linux-gnu/12/include/emmintrin.h", "/usr/include/x86_64-linux-gnu/bits/string_fortified.h",
        "/opt/rh/gcc-toolset-13/root/usr/include/c++/13/array", "/usr/lib/llvm-19/lib/clang/19/include/avxintrin.h",
        "/usr/lib/llvm-19/bin/../include/c++/v1/__algorithm/sort.h", "/usr/share/mingw-w64/include/math.h",
        R"(C:\Program Files\Microsoft Visual Studio\2022\Community\VC\Tools\MSVC\14.38.33130\include\xutility)",
        R"(c:\program files (x86)\windows kits\10\include\10.0.22621.0\ucrt\corecrt_math.h)",
        "C:/msys64/ucrt64/include/c++/13.2.0/bits/stl_algo.h",
        R"(/rustc/90b35a6239c3d8bdabc530a6a0816f7ff89a0aaf\library\core\src\slice\sort.rs)",
        "library/alloc/src/raw_vec.rs", "/rust/deps/hashbrown-0.14.5/src/raw/mod.rs",
        "/home/a/.rustup/toolchains/stable/lib/rustlib/src/rust/library/core/src/cmp.rs"}) {
    CAPTURE(path);
    CHECK(is_library_source(path));
  }
  for (const char* path : {"/home/a/plugin/include/vector.h", "/usr/src/app/main.c", "/usr/local/src/foo/include/a.h",
                           "/usr/include/../src/mine.c", R"(C:\src\vst3sdk\include\base.h)", "src/lib.rs",
                           "/home/a/library/src/core.rs", "/home/a/.cargo/registry/src/x/rand-0.8.5/src/lib.rs"}) {
    CAPTURE(path);
    CHECK(!is_library_source(path));
  }
}

TEST_CASE("just my code charges inlined and instantiated library code to the user's nearest function") {
  const Profile profile = with_headers({{"main;libp.so!shape>std::tanh;libm.so!tanh", 40},
                                        {"main;libp.so!order;libp.so!std::sort>std::swap", 20},
                                        {"main;libp.so!order;libp.so!std::sort>compare", 10},
                                        {"start;libp.so!std::run>std::invoke", 5}});
  const Selection plain(profile, {.modules = {"libp"}});
  CHECK_THAT(library_code_note(plain).value(), Contains("87%") && Contains("--just-my-code"));

  const Selection mine(profile, {.modules = {"libp"}, .keeps_library_code = false});
  CHECK(!library_code_note(mine));
  // The last stack has no line of the user's, so it keeps its entry.
  CHECK(samples_by_function(mine, &Times::self) == Counts{{"order", 20}, {"compare", 10}, {"std::run", 5}});
  CHECK(samples_by_function(mine, &Times::external) == Counts{{"shape", 40}});
  CHECK(samples_by_function(mine, &Times::total).at("order") == 30);

  // No time moves to another module.
  const Selection all_modules(profile, {.keeps_library_code = false});
  CHECK(samples_by_function(all_modules, &Times::self) ==
        Counts{{"tanh", 40}, {"order", 20}, {"compare", 10}, {"std::run", 5}});
}

TEST_CASE("with --just-my-code a line's Self has the library code that it calls") {
  const Profile profile = with_headers(
      {{"libp.so!order:7;libp.so!std::sort>std::swap", 20}, {"libp.so!order:7;libp.so!std::sort>compare:3", 10}});
  for (const bool is_mine : {false, true}) {
    const Selection selection(profile, {.keeps_library_code = !is_mine});
    const FileLines lines = file_lines(selection, choose_source(selection, "libp.so.cpp").value().entries);
    CHECK(lines.file.lines.at(7).self.samples == (is_mine ? 20 : 0));
    CHECK(lines.file.lines.at(7).total.samples == 30);
    CHECK(lines.file.lines.at(3).self.samples == 10);
  }
}

TEST_CASE("a source file is found by the end of its path, and an ambiguous one lists the choices") {
  Profile profile = profile_of({{"main;a_mix:5", 1}, {"main;b_mix:6", 1}, {"vector", 1}});
  move_to_file(profile, "a_", "/ci/build/../a/mix.cpp");
  move_to_file(profile, "b_", "/ci/b/mix.cpp");
  move_to_file(profile, "main", "/usr/include/vector");
  const Selection selection(profile, {});
  for (const char* typed : {"a/mix.cpp:5", "./a/mix.cpp:5:12", "/home/me/a/mix.cpp:5", "a\\mix.cpp(5)"}) {
    const SourceChoice choice = choose_source(selection, typed).value();
    CHECK((*choice.entries.begin())->path == "/ci/build/../a/mix.cpp");
    CHECK(choice.line == 5);
  }
  CHECK_THROWS_WITH(choose_source(selection, "mix.cpp"), Contains("any of 2 files"));
  CHECK_THROWS_WITH(choose_source(selection, "max.cpp"), Contains("no source file"));
  CHECK(!choose_source(selection, "vector"));  // a function has that name
  CHECK(choose_source(selection, "include/vector"));
}

TEST_CASE("the lines of a function leave out joined callers with --no-join") {
  Profile profile = profile_of({{"main:3;deep", 10}, {"main:3", 1}});
  for (Sample& sample : std::span(profile.samples).first(10)) sample.joined_after = 1;
  for (const bool keeps_joins : {true, false}) {
    const Selection selection(profile, {.keeps_joins = keeps_joins});
    const std::vector<FunctionId> main =
        find_functions("main", selection.functions(), selection.resolved().chosen_modules);
    CHECK(function_lines(selection, main).whole.total.samples == (keeps_joins ? 11 : 1));
  }
}

TEST_CASE("the tree of callers goes through every module, with the time of the function's callees") {
  const Profile profile = profile_of({{"main;play;libp.so!entry;libp.so!mix;libm.so!sin", 6},
                                      {"main;render;libp.so!entry;libp.so!mix;libp.so!mix", 3},
                                      {"main;libp.so!other", 50}});
  const Selection selection(profile, {.modules = {"libp"}, .callers_of = "mix"});
  const CallTree tree = call_tree(selection, CallTree::Direction::Callers);
  Counts chains;
  for (std::uint32_t index = 1; index < tree.nodes.size(); ++index) {
    std::string chain;
    for (std::uint32_t at = index; at != 0; at = tree.nodes[at].parent)
      chain += selection.functions()[*tree.nodes[at].code.function].name + ' ';
    chains[chain] = tree.nodes[index].times.total.samples;
  }
  CHECK(chains == Counts{{"mix ", 9},
                         {"entry mix ", 9},
                         {"play entry mix ", 6},
                         {"main play entry mix ", 6},
                         {"render entry mix ", 3},
                         {"main render entry mix ", 3}});
  CHECK(tree.nodes[1].times.self.samples == 3);
}

TEST_CASE("External time in the kernel is a named system call, a page fault or an interrupt") {
  const std::string system_call = "libp.so!f;libc.so!read;k!entry_SYSCALL_64_after_hwframe;k!do_syscall_64";
  Profile profile = profile_of({{system_call + ";k!__x64_sys_read;k!ksys_write;k!asm_exc_page_fault", 1},
                                {system_call + ";k!ksys_read;ext4!read_iter", 2},
                                {system_call + ";k!__x64_sys_read;k!asm_sysvec_apic_timer_interrupt;k!tick", 4},
                                {system_call, 8},
                                {"libp.so!f;k!asm_exc_page_fault;k!clear_page", 16},
                                {"libp.so!f;k!ffff1234", 32}});
  for (const ModuleId id : profile.modules.ids()) {
    if (!profile.modules[id].name().starts_with("lib")) profile.modules[id].origin = KernelOrigin{};
  }
  const Selection selection(profile, {.modules = {"libp"}});
  Counts callees;
  selection.for_each_path(Recursion::Whole, [&](const StackTotal& stack_total, const Path& path) {
    std::string names;
    for (const Step& step : path.callees) names += selection.functions()[step.function].name;
    callees[names] += stack_total.cost.samples;
  });
  CHECK(callees == Counts{{"read[kernel: syscall read]", 3},
                          {"read[kernel: interrupt]", 4},
                          {"read[kernel: syscall entry or exit]", 8},
                          {"[kernel: page fault]", 16},
                          {"[kernel]", 32}});

  CHECK(Selection(profile, {.functions = {"[kernel: page fault]"}}).total().samples == 16);
  CHECK(Selection(profile, {.modules = {"libp"}, .functions = {"[kernel: syscall read]"}}).total().samples == 3);
  const Selection interrupted(profile, {.callers_of = "[kernel: interrupt]"});
  std::string chain;
  interrupted.for_each_path(Recursion::Whole, [&](const StackTotal&, const Path& path) {
    for (const Step& step : path.steps) chain += interrupted.functions()[step.function].name + ';';
  });
  CHECK(chain == "f;read;[kernel: interrupt];");
}

}  // namespace
}  // namespace prof::test
