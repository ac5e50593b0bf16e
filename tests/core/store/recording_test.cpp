#include "core/base/error.h"
#include "core/report/view.h"
#include "core/store/reader.h"
#include "core/store/writer.h"
#include "tests/support/catch.h"
#include "tests/support/locations.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

Profile rich_profile() {
  std::mt19937 random(7);
  Profile profile = profile_of(random_stacks(random));
  profile.info.covers_waiting = true;
  profile.totals = {3s, 1s, 4, CpuTime{2s, 1s}, {"a note", "a caveat"}, {"a caveat"}, "an obstacle"};
  profile.info.covers_ready = true;
  profile.ready_times = {{1s, ThreadId{}, 3ms}};
  profile.modules.add(unseen_module());
  profile.samples.back().metric = waiting_time;
  profile.samples.front().joined_after = 1;
  profile.samples.back().cut_reason = last_cut_reason;
  profile.modules.add(
      {PeOrigin{5, 4096, 0x180000000, {std::string(32, 'A'), 2, "x.pdb"}, "", {"x.debug", 77}}, R"(C:\x\größe.dll)"});
  profile.modules.add({ElfOrigin{"", "0123456789abcdef", {"y.debug", 78}}, "/opt/y.so"});
  profile.modules.add({KernelOrigin{"a-boot"}, "vmlinux"});
  profile.modules.add({JitOrigin{"42-7", "/tmp/perf-42.map"}, "[jit]"});
  profile.modules.add({ProbesOrigin{}, "[probes]"});
  ModuleSymbols& symbols = profile.symbols.begin()->second;
  symbols.tried = {{"a", "b"}};
  symbols.advice = "c";
  symbols.symbols[SymbolId{}].folded_with = {"twin"};
  symbols.earlier_code[0x1000] = {{1s, {SymbolId{}}}, {1500ms, {SymbolId{1}, SourceFileId{}, 7}}};
  profile.calls = {
      {{FrameId{}, "", 9, {{FrameId{1}, 9}}, Latency{{{8192, 9}}, 74000, 8300}}}, {{1s, 2s}}, true, 900, 400};
  profile.calls.functions[0].dropped_timings = 2;
  profile.calls.functions[0].latency->slowest = {{1500ms, 9us, 8300, Tid{101}}, {1200ms, 8us, 8200, Tid{100}}};
  return profile;
}

TEST_CASE("a recording reads back as it was written") {
  const Profile profile = rich_profile();
  const store::Recording read = store::parse(recording_of(profile), "a");
  CHECK(read.warnings.empty());
  CHECK(read.profile == profile);
}

TEST_CASE("any cut or flipped byte gives the same profile, a warning, or an error for the header") {
  const Profile profile = rich_profile();
  const std::string whole = recording_of(profile);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    for (const std::string& bytes : {whole.substr(0, at), flipped}) {
      try {
        const store::Recording read = store::parse(bytes, "a");
        if (read.warnings.empty() && read.profile != profile) FAIL("a silent change at byte " << at);
        if (at % 16 == 0 && !read.profile.samples.empty())
          CHECK(!hotspots_view(Selection(read.profile, {}), {}).empty());
      } catch (const Error&) {
        REQUIRE(at < store::file_header_size);
      }
    }
  }
}

TEST_CASE("a lost chunk renumbers nothing, and costs only what it held") {
  Profile profile = profile_of({{"main;f", 3}});
  MemorySink sink;
  store::Writer writer(sink);
  writer.append(profile);
  const std::size_t second = sink.bytes.size();
  writer.append(profile);
  const std::size_t third = sink.bytes.size();
  writer.append(profile);
  writer.finish();

  const store::Recording read = store::parse(sink.bytes.erase(second, third - second), "a");
  CHECK(read.profile.samples.size() == 6);
  CHECK(read.profile.stacks == profile.stacks);
  CHECK_THAT(read.warnings.at(0), Contains("1 of its chunks"));
}

TEST_CASE("a chunk of an unknown type is skipped") {
  const Profile profile = profile_of({{"main", 1}});
  std::string bytes = recording_of(profile);
  bytes += store::encode_chunk(store::ChunkType{999}, store::parse(bytes, "a").next_sequence, "from the future");
  const store::Recording read = store::parse(bytes, "a");
  CHECK(read.warnings.empty());
  CHECK(read.profile == profile);
}

TEST_CASE("what is no recording, or too new a one, is refused by name") {
  std::string newer = recording_of(profile_of({{"main", 1}}));
  newer[store::magic.size()] = 7;
  CHECK_THROWS_WITH(store::parse(newer, "a"), Contains("version 7." + std::to_string(store::minor_version)));
  CHECK_THROWS_WITH(store::parse("PERFILE2h.......", "a"), Contains("made by perf"));
  CHECK_THROWS_WITH(store::parse("", "a"), Contains("empty"));
  CHECK_THROWS_WITH(store::parse("hello, world, hello", "a"), Contains("not a prof recording"));
}

}  // namespace
}  // namespace prof::test
