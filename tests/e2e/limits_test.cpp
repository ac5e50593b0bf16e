// Recordings at the format's limits and past them, and those of released versions.

#include "core/store/limits.h"

#include <filesystem>

#include "core/store/chunk.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

Outcome run_capped(const Workbench& bench, const std::string& recording, const Arguments& arguments) {
  write_text(bench / "prof.data", recording);
  return run(Arguments{"prlimit", "--as=2000000000", "--cpu=60"} + bench.prof(arguments), bench.path());
}

std::string with_stack_of(std::size_t depth) {
  std::string stack = "main";
  for (std::size_t frame = 1; frame < depth; ++frame) stack += ";f" + std::to_string(frame % 5000);
  return recording_of(profile_of({{stack, 1}}));
}

TEST_CASE("a recording past a limit is refused by that limit's name, under a cap of 2 GB") {
  const Workbench bench;
  const std::string small = recording_of(profile_of({{"main", 1}}));
  std::string bomb = small;
  const std::string zeros = store::encode_chunk(store::ChunkType::Samples, 99, std::string(32 << 20, '\0'));
  for (int copy = 0; copy < 130; ++copy) bomb += zeros;

  // A chunk's header with its checksum, for one of 4 GiB less a byte.
  const std::string huge =
      small + output_of({"python3", "-c",
                         "import struct, sys, zlib\n"
                         "h = struct.pack('<5I', 8, 99, 0, 2**32 - 1, 0)\n"
                         "sys.stdout.buffer.write(b'\\xf0\\x9c\\xa7\\xd1' + h + struct.pack('<I', zlib.crc32(h)))"});
  Profile long_list = profile_of({{"main", 1}});
  long_list.info.command.resize(store::max_list_items + 1);
  for (const auto& [bytes, limit] :
       {std::pair(bomb, "over 4 GiB"),
        {recording_of(long_list), "over 8388608 items"},
        {huge, "chunk of over 256 MiB"},
        {with_stack_of(store::max_stored_depth + 1), "over 131072 frames"},
        {recording_of(profile_of({{std::string(store::max_text_size + 1, 'x'), 1}})), "name of over 256 KiB"}}) {
    const Outcome outcome = run_capped(bench, bytes, {"report"});
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains(limit));
  }
}

TEST_CASE("every view and export takes the deepest stack and the longest name") {
  const Workbench bench;
  for (const std::string& bytes : {with_stack_of(store::max_stored_depth),
                                   recording_of(profile_of({{std::string(store::max_text_size, '<'), 1}}))}) {
    for (const char* view : {"hotspots", "top-down", "bottom-up", "gprof", "summary"}) {
      CAPTURE(view);
      CHECK(run_capped(bench, bytes, {"report", "--view", view}).status == 0);
    }
    for (const char* format : {"gprof-cc", "folded", "pprof", "firefox", "speedscope", "callgrind", "svg", "html"}) {
      CAPTURE(format);
      CHECK(run_capped(bench, bytes, {"export", "--format", format}).status == 0);
    }
  }
}

// Each NAME.data of tests/fixtures was made by a released prof, and NAME.folded is what that prof read in it. Add a
// pair when the format grows; never change one.
ON_BOTH_SYSTEMS("the recordings of every released format open whole") {
  int count = 0;
  for (std::filesystem::path file : std::filesystem::directory_iterator(source_path("tests/fixtures"))) {
    if (file.extension() != ".data") continue;
    CAPTURE(file);
    ++count;
    std::filesystem::copy_file(file, bench / "prof.data", std::filesystem::copy_options::overwrite_existing);
    const Outcome outcome = bench.run_prof({"export", "--format", "folded", "--time", "wall"});
    CHECK_THAT(outcome.err, !Contains("warning"));
    CHECK(outcome.out == read_text(file.replace_extension(".folded")));
    const Report report = bench.report({"--view", "calls"});
    CHECK(report.row("six").at("calls") == 600);
    CHECK(report.row("six").at("line") == 14);
  }
  CHECK(count >= 2);
}

}  // namespace
}  // namespace prof::test
