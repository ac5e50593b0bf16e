// What reading a recording and its symbols costs, beside perf and llvm-symbolizer.

#include <filesystem>

#include "core/store/reader.h"
#include "tests/bench/measure.h"
#include "tests/support/addresses.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

// A real recording's stacks, drawn again at random until there are that many samples.
void write_stretched(Profile profile, std::size_t count, const std::string& path) {
  const std::vector<Sample> real = std::exchange(profile.samples, std::vector<Sample>(count));
  std::mt19937 random(1);
  profile.totals = {};
  for (Sample& sample : profile.samples) {
    sample = real[random() % real.size()];
    sample.time = profile.totals.duration += sample.duration() + Nanoseconds(random() % 20'000);
  }
  write_text(path, recording_of(profile));
}

TEST_CASE("views") {
  const Workbench bench;
  const Arguments compile{"--", "clang++-19", "-O2", "-c", source_path("tests/workloads/regex.cpp")};
  bench.output(Arguments{"record"} + compile);
  const Profile real = store::read(bench / "prof.data").profile;
  write_stretched(real, 1'000'000, bench / "1m.data");
  write_stretched(real, 10'000'000, bench / "10m.data");
  output_of(
      Arguments{"perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "997", "--call-graph", "dwarf,65528"} + compile,
      bench.path());
  const double perf_samples = std::stod(output_of({"sh", "-c", "perf script -G -F tid | wc -l"}, bench.path()));

  Figures figures("views of the compile");
  for (int round = 0; round < rounds; ++round) {
    const double perf_each =
        footprint({"perf", "report", "--stdio", "--no-inline"}, bench.path()).seconds / perf_samples;
    for (const char* view : {"hotspots", "top-down", "bottom-up", "gprof", "summary"}) {
      const double seconds = footprint(bench.prof({"report", "1m.data", "--view", view}), bench.path()).seconds;
      figures.add(view, "1M samples, s", seconds);
      figures.add(view, "for each sample, x perf report", seconds / 1e6 / perf_each);
      if (round > 0) continue;
      const Footprint large = footprint(bench.prof({"report", "10m.data", "--view", view}), bench.path());
      figures.add(view, "10M, s", large.seconds);
      figures.add(view, "10M, MB", large.peak_mb);
    }
  }

  Figures page("the page of a million samples");
  bench.output({"export", "1m.data", "--format", "html", "-o", "page.html"});
  page.add("size, MB", "prof", static_cast<double>(std::filesystem::file_size(bench / "page.html")) / 1e6);
  for (int round = 0; round < rounds; ++round)
    page.add("drawn after, ms", "prof",
             std::stod(output_of(node_script("text_test.cjs", {bench / "page.html", "all"}))));
}

TEST_CASE("symbols") {
  for (const std::string binary : {"/usr/bin/python3.11d", "/usr/lib/x86_64-linux-gnu/libc.so.6"}) {
    const Arguments addresses = code_addresses(binary, 10'000);
    Figures figures("10,000 addresses in " + std::filesystem::path(binary).filename().string());
    for (int round = 0; round < rounds; ++round) {
      for (const auto& [tool, command] :
           {std::pair("prof", prof_command(Arguments{"symbols", binary} + address_options(addresses))),
            std::pair("llvm-symbolizer-19",
                      Arguments{"llvm-symbolizer-19", "--no-debuginfod", "--obj", binary} + addresses)}) {
        const Footprint used = footprint(command);
        figures.add("seconds", tool, used.seconds);
        figures.add("peak MB", tool, used.peak_mb);
      }
    }
  }
}

}  // namespace
}  // namespace prof::test
