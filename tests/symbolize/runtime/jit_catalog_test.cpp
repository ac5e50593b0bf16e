#include "symbolize/runtime/jit/jit_catalog.h"

#include <fmt/core.h>

#include "tests/support/catch.h"
#include "tests/support/fake_jit_files.h"
#include "tests/support/manual_time.h"
#include "tests/workloads/jitdump_records.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

const std::string code(0x80, '\x90');

struct Process {
  ManualTime time;
  TimePoint start = time.now();
  FakeJitFiles files;
  JitCatalog catalog{files, time};
  GeneratedNames names;

  FakeFile& new_map(std::string_view text) { return *(files.map = std::make_shared<FakeFile>(text)); }
  FakeFile& new_jitdump(std::string_view bytes) {
    const auto file = std::make_shared<FakeFile>(bytes);
    files.new_jitdumps.push_back(file);
    return *file;
  }
  std::uint64_t timestamp(Nanoseconds since_start) const { return (start + since_start).time_since_epoch().count(); }

  // The name that unwinding goes by.
  std::string sample_at(Nanoseconds since_start, std::uint64_t address = 0x100) {
    time.sleep_until(start + since_start);
    const JitFunction* function = catalog.find(address, start + since_start).function;
    return function ? function->name : "";
  }

  // For each address: what it has been in, each with the millisecond at which that ended.
  std::vector<std::string> finish(const std::vector<std::uint64_t>& addresses) {
    time.pass(1s);
    names = catalog.finish(addresses, start);
    std::vector<std::string> histories;
    for (const std::uint64_t address : addresses) {
      std::string& text = histories.emplace_back();
      for (const EarlierCode& earlier : names.symbols.earlier_code[address])
        text += fmt::format("{} <{} ", text_of(earlier.location), earlier.until / 1ms);
      if (names.symbols.locations.contains(address)) text += text_of(names.symbols.locations[address].at(0));
    }
    return histories;
  }

  std::string text_of(const Location& location) {
    const std::string& name = names.symbols.symbols[location.symbol].name;
    return location.file ? fmt::format("{}@{}:{}", name, names.symbols.files[*location.file].path, location.line)
                         : name;
  }
};

using Histories = std::vector<std::string>;

TEST_CASE_METHOD(Process, "in a perf map from before the recording later lines win, and bad lines cost themselves") {
  time.sleep_until(start);
  new_map("100 100 old\nrubbish\n140 zz bad\n0x140 20 new name\r\nffffffffffffffff 10 wraps\n300 10\n400 8 _Z4lastv");
  CHECK(sample_at(0s, 0x140) == "new name");
  CHECK(sample_at(0s, 0x160) == "old");
  CHECK(finish({0x13f, 0x140, 0x160, 0x300, 0x400}) == Histories{"old", "new name", "old", "", "last()"});
  CHECK(names.symbols.status == SymbolStatus::NamesOnly);
}

TEST_CASE_METHOD(Process, "a perf map's line is dated by the readings on either side of it") {
  FakeFile& map = new_map("100 10 first\n");
  sample_at(10ms);
  sample_at(500ms);
  map.bytes += "100 10 sec";
  CHECK(sample_at(510ms) == "first");
  map.bytes += "ond\n200 10 other\n";
  CHECK(sample_at(520ms) == "second");
  CHECK(catalog.find(0x100, start + 515ms).function == nullptr);
  map.bytes += "100 10 first\n";
  sample_at(900ms);
  CHECK(finish({0x100, 0x200}) ==
        Histories{"first <510 [jit] [being replaced] <520 [jit] [being replaced] <900 first", "other"});
}

TEST_CASE_METHOD(Process, "what differs between two whole lists can have changed at any time between them") {
  const bool is_same_file = GENERATE(false, true);
  sample_at(100ms);
  FakeFile& map = new_map("100 10 stays\n200 10 goes\n300 10 old\n");
  sample_at(200ms);
  sample_at(1100ms);
  (is_same_file ? map : new_map("")).bytes = "100 10 stays\n300 10 new\n400 10 comes\n";
  sample_at(1200ms);
  CHECK(finish({0x100, 0x200, 0x300, 0x400}) ==
        Histories{"stays", "goes <1200 [jit] [not listed]", "old <100 [jit] [being replaced] <1200 new", "comes"});
}

TEST_CASE_METHOD(Process, "a perf map that was emptied under its writer is read after the hole") {
  new_map(std::string(200'000, '\0') + "\n100 10 after\n");
  CHECK(finish({0x100}) == Histories{"after"});
}

TEST_CASE_METHOD(Process, "an address that was reused too often to remember has no name for the forgotten time") {
  FakeFile& file = new_jitdump(jitdump::header());
  for (int index = 1; index <= 300; ++index)
    file.bytes += jitdump::load(timestamp(index * 1ms), 0x100, code, fmt::format("f{}", index));
  CHECK_THAT(finish({0x100}).at(0), StartsWith("[jit] [not listed] <129 f129 <130") && EndsWith("f300"));
}

TEST_CASE_METHOD(Process, "a jitdump gives each function its own time and lines, however late it is written") {
  FakeFile& file = new_jitdump("");
  new_map("100 10 from the map\n500 10 only in the map\n");
  sample_at(10ms);
  file.bytes = jitdump::header() + jitdump::lines(0x100, {{0, 3, "a.js"}, {8, 4, "\xff"}, {16, 9, "b.js"}}) +
               jitdump::load(timestamp(5ms), 0x100, code, "first", 1) + jitdump::record(99, 0, "unknown") +
               jitdump::move(timestamp(200ms), 1, 0x300, code.size()) +
               jitdump::load(timestamp(300ms), 0x108, code, "second", 2);
  CHECK(finish({0x107, 0x108, 0x310, 0x500}) ==
        Histories{"first@a.js:3", "first@a.js:4 <300 second", "first@b.js:9", "only in the map"});
  CHECK(names.symbols.status == SymbolStatus::Full);
  CHECK(names.caveats.empty());
}

TEST_CASE_METHOD(Process, "a sample that is unwound late is unwound by the function of its own time") {
  new_jitdump(jitdump::header() + jitdump::load(timestamp(5ms), 0x100, code, "first") +
              jitdump::load(timestamp(300ms), 0x100, code, "second"));
  time.pass(1s);
  CHECK(sample_at(299ms) == "first");
  CHECK(sample_at(300ms) == "second");
}

TEST_CASE_METHOD(Process, "the offset that V8 and LLVM add to a line's address is taken off") {
  const auto [padding, first] = GENERATE(std::pair(0xdeadbeefU, 0x44U), std::pair(0U, 0x40U));
  new_jitdump(jitdump::header(padding) + jitdump::lines(0x100, {{first, 3, "a"}, {0x48, 4, "a"}}) +
              jitdump::load(1, 0x100, code, "f"));
  CHECK(finish({0x107, 0x108}) == Histories{"f@a:3", "f@a:4"});
}

TEST_CASE_METHOD(Process, "a file's name that Node has garbled is taken from the function's, or left out") {
  const auto garbled = [](std::size_t size) { return std::string("\xc7\0\0\x1a\0\0\0\0\0\t", size); };
  new_jitdump(jitdump::header(0xdeadbeef) +
              jitdump::lines(0x100, {{0x40, 3, garbled(9)}, {0x48, 4, garbled(6)}, {0x50, 5, "node:fs"}}) +
              jitdump::load(1, 0x100, code, "JS:f /my a.mjs:1:7"));
  CHECK(finish({0x100, 0x108, 0x110}) ==
        Histories{"JS:f /my a.mjs:1:7@/my a.mjs:3", "JS:f /my a.mjs:1:7", "JS:f /my a.mjs:1:7@node:fs:5"});
}

TEST_CASE_METHOD(Process, "a jitdump's times are not believed if they are of another clock") {
  const bool counts_cycles = GENERATE(false, true);
  const std::uint64_t later = timestamp(counts_cycles ? 300ms : 100h);
  new_jitdump(jitdump::header(0, counts_cycles ? 1 : 0) + jitdump::load(later, 0x100, code, "first") +
              jitdump::load(later + 1, 0x100, code, "second"));
  CHECK(finish({0x100}) == Histories{"[jit] [being replaced] <1000 second"});
}

TEST_CASE_METHOD(Process, "a damaged jitdump costs only what is damaged, and says so") {
  const std::string start_of_file = jitdump::header() + jitdump::load(1, 0x100, code, "good");
  const std::string last = jitdump::load(2, 0x200, code, "last");
  const auto [bytes, reason, first_name, last_name] =
      GENERATE_COPY(table<std::string, std::string, std::string, std::string>({
          {std::string(100, 'x'), "does not start as a jitdump", "", ""},
          {start_of_file + std::string(16, '\0') + last, "is damaged at byte 229", "good", ""},
          {start_of_file + last.substr(0, 70), "is cut short", "good", ""},
          {start_of_file + jitdump::record(0, 0, "short") + last, "records are damaged", "good", "last"},
          {start_of_file + jitdump::record(2, 0, jitdump::bytes_of(0x200LL, -1LL)) + last, "records are damaged",
           "good", "last"},
      }));
  new_jitdump(bytes);
  CHECK(finish({0x100, 0x200}) == Histories{first_name, last_name});
  REQUIRE(names.caveats.size() == 1);
  CHECK_THAT(names.caveats[0], Contains("/tmp/jit-7.dump") && Contains(reason));
}

TEST_CASE_METHOD(Process, "a runtime's refusal is told, also beside the names of an older map") {
  files.refusal = "it is stopped";
  const bool has_map = GENERATE(false, true);
  if (has_map) new_map("100 10 old\n");
  finish({0x100});
  REQUIRE(names.caveats.size() == 1);
  CHECK_THAT(names.caveats[0], Contains(has_map ? "not fully named" : "has no names") && Contains("it is stopped"));
}

}  // namespace
}  // namespace prof::test
