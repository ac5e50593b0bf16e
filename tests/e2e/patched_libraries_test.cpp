// Every function of real libraries, and of random ones, patched and held against a run without probes.

#include <sstream>

#include "tests/e2e/counted_plugin.h"
#include "tests/e2e/random_library.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

const char* const zlib_user = R"(#include <stdio.h>
    #include <zlib.h>
    static unsigned char a[99999], b[199999];
    int main(void) {
      for (int level = 0; level < 10; ++level) {
        uLongf packed = sizeof b, size = sizeof a;
        for (int at = 0; at < 99999; ++at) a[at] = at * at >> level;
        compress2(b, &packed, a, size, level);
        printf("%d %lu %lx\n", uncompress(a, &size, b, packed), packed, crc32(0, b, packed));
      }
    })";

// By the callee's name, or by its address in the module if it has none.
std::map<std::string, std::int64_t> callgrind_counts(const Workbench& bench, const Arguments& command) {
  output_of(Arguments{"valgrind", "--tool=callgrind", "--compress-strings=no", "--callgrind-out-file=cg"} + command,
            bench.path());
  std::map<std::string, std::int64_t> counts;
  std::istringstream lines(read_text(bench / "cg"));
  std::string callee;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("cfn=")) callee = line.substr(4, line.find_first_of("@'") - 4);
    if (line.starts_with("calls=")) counts[callee] += std::stoll(line.substr(6));
  }
  return counts;
}

// Of the functions that were called, the share of which some call's end was seen.
double timed_share(const Report& report) {
  double called = 0;
  double timed = 0;
  for (const Json& row : report.json.at("rows")) {
    if (!row.at("calls").is_number() || row.at("calls") == 0) continue;
    ++called;
    timed += row.at("not_timed") == "the end of no call was seen" ? 0 : 1;
  }
  return timed / called;
}

ON_BOTH_SYSTEMS("zlib's counts are callgrind's, also for an ordinary user") {
  need_tools({"valgrind"});
  write_text(bench / "z.c", zlib_user);
  output_of({"gcc", "z.c", "-lz", "-o", "z"}, bench.path());
  std::map<std::string, std::int64_t> truth = callgrind_counts(bench, {"./z"});
  const std::string alone = output_of({"./z"}, bench.path());

  if (bench.is_wine()) {
    need_file("/usr/x86_64-w64-mingw32/lib/zlib1.dll", "the package libz-mingw-w64");
    std::filesystem::copy_file("/usr/x86_64-w64-mingw32/lib/zlib1.dll", bench / "zlib1.dll");
    output_of({"x86_64-w64-mingw32-gcc-posix", "z.c", "zlib1.dll", "-o", "z.exe"}, bench.path());
    CHECK(bench.output({"record", "--time-calls", "zlib1", "--", "z.exe"}) ==
          output_of({"wine", "z.exe"}, bench.path()));
  } else {
    const OrdinaryUser user(bench);
    CHECK(output_of(OrdinaryUser::command({"./prof", "record", "--time-calls", "libz", "--", "./z"}), bench.path()) ==
          alone);
  }
  const Report report = bench.report({"--view", "calls"});
  // The two builds inline differently, so under Wine these are the functions that are called from other files.
  std::vector<std::string> functions{"compress2", "uncompress", "deflate",    "inflate",
                                     "adler32",   "deflateEnd", "inflateEnd", "crc32"};
  if (!bench.is_wine()) {
    for (const Json& row : report.json.at("rows")) {
      const std::string name = row.at("function");
      if (row.at("calls").is_number() && name.find('+') == std::string::npos) functions.push_back(name);
    }
  }
  for (const std::string& function : functions) {
    CAPTURE(function);
    CHECK(calls_to(report, function) == truth[function]);
  }
  CHECK(truth["deflate"] >= 10);
  CHECK(report.has("+0x"));  // both are stripped
}

TEST_CASE("with every function of a real library timed, its host's output is the same") {
  need_file("/usr/bin/python3", "the package python3");
  const Workbench bench;
  const auto [library, command] = GENERATE(table<std::string, Arguments>({
      {"libsqlite3",
       {"/usr/bin/python3", "-S", "-c",
        "import sqlite3\nc = sqlite3.connect(':memory:')\nc.execute('create table t(a primary key, b)')\n"
        "c.executemany('insert into t values(?, ?)', [(n, 'x%d' % (n * 7 % 100)) for n in range(2000)])\n"
        "print(c.execute('select b, sum(a), group_concat(a) from t group by b order by 2').fetchall())"}},
      {"libcrypto", {"openssl", "enc", "-aes-256-cbc", "-pbkdf2", "-nosalt", "-k", "a", "-a", "-in", "/etc/passwd"}},
      {"libstdc++", {"llvm-nm-19", "--demangle", workload("libcounted.so")}},
  }));
  CAPTURE(library);
  CHECK(bench.output(Arguments{"record", "--time-calls", library, "--"} + command) == output_of(command, bench.path()));
  // The rest end by jumping to another library.
  CHECK(timed_share(bench.report({"--view", "calls"})) > 0.8);
}

void check_random_library(const Workbench& bench, const std::string& compiler, const std::string& level) {
  const auto seed = static_cast<unsigned>(compiler.size() * 256 + level.back() + random_seed());
  CAPTURE(compiler, level, seed);
  write_text(bench / "random.cpp", random_library(seed));
  Arguments build{compiler, level, "-w", "-shared", "-fPIC", "random.cpp", "-o", "random.dll"};
  if (bench.is_wine()) build.emplace_back("-static");
  if (bench.is_32_bit())
    build = build + (bench.is_wine() ? Arguments{"-Wl,--image-base,0x400000", "-fno-ipa-cp"} : Arguments{"-m32"});
  if (!compiler.starts_with("clang")) build.emplace_back("-fno-ipa-cp-clone");  // a clone has a row of its own
  output_of(build, bench.path());

  const Arguments words{"load", "./random.dll", "rounds", "200", "use", "print_results", "rounds", "1"};
  const std::string alone = output_of(bench.host(words), bench.path());
  for (const char* option : {"--count-calls", "--time-calls"}) {
    CAPTURE(option);
    REQUIRE(bench.output(Arguments{"record", option, "random", "--"} + bench.host_for_prof(words)) == alone);
    const Report report = bench.report({"--view", "calls"});
    std::istringstream lines(alone.substr(alone.find('\n')));
    int listed = 0;
    int probed = 0;
    std::string function;
    for (std::int64_t calls = 0; lines >> function >> calls; ++listed) {
      CAPTURE(function);
      // clang mangles the names of static functions.
      const std::int64_t found =
          std::max(calls_to(report, function), calls_to(report, function + "(unsigned long long, unsigned long long)"));
      if (found == -1) continue;
      ++probed;
      CHECK(found == calls);
    }
    CHECK(probed > 0.8 * listed);
  }
  // Without optimisation MinGW leaves no padding, and a leaf function's epilog is too short for a jump.
  CHECK(timed_share(bench.report({"--view", "calls"})) > (bench.is_wine() && level == "-O0" ? 0.75 : 0.9));
}

TEST_CASE("random functions from GCC and clang give the same results when patched, and their own counts") {
  const char* compiler = GENERATE("g++", "clang++-19");
  check_random_library(Workbench(), compiler, GENERATE("-O0", "-O1", "-O2", "-O3", "-Os"));
}

TEST_CASE("random functions from MinGW give the same results when patched, and their own counts", "[wine]") {
  check_random_library(Workbench(Workbench::System::Wine), "x86_64-w64-mingw32-g++-posix",
                       GENERATE("-O0", "-O2", "-Os"));
}

IN_32_BIT_HOSTS("random functions give the same results when patched, and their own counts") {
  const Arguments compilers =
      bench.is_wine() ? Arguments{"i686-w64-mingw32-g++-posix"} : Arguments{"g++", "clang++-19"};
  for (const std::string& compiler : compilers) {
    for (const char* level : {"-O0", "-O2"}) check_random_library(bench, compiler, level);
  }
}

}  // namespace
}  // namespace prof::test
