// From a recording of a real plugin to the user's own line, and to its callers in the host.

#include "core/base/text/split.h"
#include "tests/e2e/built_library.h"

namespace prof::test {
namespace {

constexpr const char* plugin_source = R"(#include <algorithm>
#include <numeric>
#include <vector>
#include "tests/workloads/burn.h"
static std::vector<unsigned> values(3000);
SEPARATE void order(unsigned seed) {
  std::generate(values.begin(), values.end(), [&] { return seed = seed * 1664525 + 1013904223; });
  std::sort(values.begin(), values.end());
}
EXPORTED void plugin_round(unsigned number) {
  order(number);
  std::for_each(values.begin(), values.begin() + 10, [](unsigned) {
    BURN(500);
  });
}
)";
constexpr int line_of_sort = 8;
constexpr int line_in_lambda = 13;

void record_plugin(const Workbench& bench) {
  write_text(bench / "a.cpp", plugin_source);
  build(bench, std::string("source=\"-O2 -g -I$0 a.cpp\"; ") + (bench.is_wine() ? "mingw" : "gnu"));
  bench.record({"load", load_path(bench), "run", "1"});
}

ON_BOTH_SYSTEMS(
    "report --just-my-code, annotate and --callers lead from std::sort to the user's line and its callers") {
  record_plugin(bench);
  const std::string module = binary_in(bench);
  CHECK_THAT(bench.output({"report", "-m", module}), Contains("--just-my-code") && Contains("std::"));
  const Report mine = bench.report({"-m", module, "--just-my-code", "--group-by", "line"});
  for (const Json& row : mine.json.at("rows")) CHECK_THAT(row.at("file").get<std::string>(), EndsWith("a.cpp"));
  const Json& hottest = mine.json.at("rows").at(0);
  CHECK(hottest.at("line") == line_of_sort);
  CHECK(hottest.at("self_seconds").get<double>() > 0.5 * mine.seconds());

  const std::string source = bench.output({"annotate", "-m", module, "--just-my-code"});
  CHECK_THAT(source, StartsWith("order in "));
  for (const std::string_view line : split(source, '\n')) {
    // The plugin's own lambda is inlined too, and now and then has a sample.
    if (line.starts_with("inlined from")) CHECK_THAT(std::string(line), Contains("a.cpp"));
  }
  const Json lines = Json::parse(bench.output({"annotate", "a.cpp", "--just-my-code", "--format", "json"})).at("rows");
  REQUIRE(lines.size() == 15);
  CHECK(lines.at(line_of_sort - 1).at("self_seconds") == hottest.at("self_seconds"));
  CHECK(lines.at(line_in_lambda - 1).at("self_seconds") > 0);
  CHECK_THAT(bench.output({"annotate", "a.cpp:13"}), Contains("> 13      BURN(500);"));
  CHECK_THAT(bench.run_prof({"annotate", "a.cpp:99"}).err, Contains("has only 15 lines"));
  CHECK_THAT(bench.output({"annotate", "a.cpp:13", "--asm"}), Contains("imul"));
  const std::string at_line = bench.output({"annotate", "a.cpp:7", "--asm", "--just-my-code"});
  CHECK_THAT(at_line.substr(0, at_line.find("All of")), Contains("instructions of line 7,") && Contains("a.cpp:7"));

  // The first stretch has the instruction that the whole listing gives most time.
  const Json instructions = Json::parse(bench.output({"annotate", "order", "--asm", "--format", "json"})).at("rows");
  const std::string address = std::ranges::max(instructions, {}, [](const Json& row) {
                                return row.at("total_seconds").get<double>();
                              }).at("address");
  const std::string listing = bench.output({"annotate", "order", "--asm"});
  CHECK(listing.find(address.substr(2) + "  ") < std::min(listing.find("More hot"), listing.find("All of")));

  CHECK_THAT(listing, Contains("stl_"));
  CHECK_THAT(bench.output({"annotate", "order", "--asm", "--just-my-code"}), !Contains("stl_"));

  const Report callers = bench.report({"-m", module, "--callers", "order", "--no-inline"});
  const Json& rows = callers.json.at("rows");
  CHECK_THAT(rows.at(0).at("function").get<std::string>(), StartsWith("order"));
  CHECK(rows.at(1).at("function") == "plugin_round");
  CHECK_THAT(rows.at(2).at("module").get<std::string>(), StartsWith("host"));
  CHECK(callers.has(bench.is_wine() ? "BaseThreadInitThunk" : "main"));  // host.exe is stripped
}

TEST_CASE("a plugin's time in the kernel is told apart as system calls and page faults") {
  need_root("the kernel's names");
  const Workbench bench;
  write_text(bench / "a.cpp", R"(#include <fcntl.h>
    #include <sys/mman.h>
    #include <unistd.h>
    #include "tests/workloads/burn.h"
    static char buffer[1 << 20];
    static const int zeros = open("/dev/zero", O_RDONLY);
    SEPARATE void reads() { for (int i = 0; i < 8; ++i) read(zeros, buffer, sizeof buffer); }
    SEPARATE void touches(volatile char* pages) { for (int i = 0; i < 256; ++i) pages[i * 4096] = 1; }
    EXPORTED void plugin_round(unsigned) {
      reads();
      void* pages = mmap(0, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      touches(static_cast<char*>(pages));
      munmap(pages, 1 << 20);
    })");
  build(bench, "source=\"-O2 -g -w -I$0 a.cpp\"; gnu");
  bench.record({"load", "./libp.so", "run", "0.5"});
  CHECK(share_with(bench.folded({"-m", "libp", "--function", "reads"}), "[kernel: syscall read]") > 0.5);
  CHECK(share_with(bench.folded({"-m", "libp", "--function", "touches"}), "[kernel: page fault]") > 0.2);
  CHECK(share_with(bench.folded({"-m", "libp", "--function", "touches"}), "syscall") == 0);
  CHECK_THAT(bench.output({"report", "-m", "libp"}), Contains(" s [kernel: syscall read]"));
}

}  // namespace
}  // namespace prof::test
