// The formats that count in whole sampling periods, given samples that are not worth whole periods.

#include <map>

#include "core/base/byte_reader.h"
#include "core/base/text/split.h"
#include "core/export/formats.h"
#include "core/query/merge.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// One sample in each of so many functions, which all have one caller.
Profile scattered(const std::string& caller, int samples, Nanoseconds each, std::uint32_t rate_hz) {
  Stacks stacks;
  for (int index = 0; index < samples; ++index) stacks.emplace_back(caller + ";f" + std::to_string(index), 1);
  Profile profile = profile_of(stacks);
  profile.modules[ModuleId{}].path = "/opt/" + caller;
  profile.info.rate_hz = rate_hz;
  for (Sample& sample : profile.samples) sample.value = each.count();
  return profile;
}

Profile merge_of(const Profile& first, const Profile& second) {
  Merger merger;
  merger.add(first, "first");
  merger.add(second, "second");
  merger.finish();
  return std::move(merger.result());
}

std::map<std::string, int> periods_by_root(const std::string& folded) {
  std::map<std::string, int> periods;
  for (const std::string_view line : split(folded, '\n')) {
    if (!line.empty())
      periods[std::string(line.substr(0, line.find(';')))] += std::stoi(std::string(line.substr(line.rfind(' '))));
  }
  return periods;
}

TEST_CASE("folded keeps the time of each part of a merge of two rates") {
  const std::uint32_t fast_hz = GENERATE(150, 250, 1000);
  CAPTURE(fast_hz);
  const Profile fast = scattered("fast", static_cast<int>(fast_hz), Nanoseconds(1s) / fast_hz, fast_hz);
  const Profile merged = merge_of(fast, scattered("slow", 20, 10ms, 100));

  const Export folded = to_folded(Selection(merged, {}));
  CHECK(periods_by_root(folded.bytes) == std::map<std::string, int>{{"fast", 100}, {"slow", 20}});
  REQUIRE(folded.notes.size() == 1);
  CHECK_THAT(folded.notes[0], Contains("1/100 s") && Contains(std::to_string(fast_hz - 100) + " stacks"));
}

TEST_CASE("folded keeps the time of samples that a slow sampler made heavier") {
  const Profile profile = scattered("main", 500, 1400us, 1000);
  const Export folded = to_folded(Selection(profile, {}));
  CHECK(periods_by_root(folded.bytes).at("main") == 700);
  CHECK(folded.notes.empty());
}

TEST_CASE("folded does not let one caller's rounding down hide another's rounding up") {
  const Profile merged = merge_of(scattered("a", 100, 600us, 1000), scattered("b", 100, 400us, 1000));
  CHECK(periods_by_root(to_folded(Selection(merged, {})).bytes) == std::map<std::string, int>{{"a", 60}, {"b", 40}});
}

TEST_CASE("folded gives each stack its samples where those are worth about a period") {
  const Profile profile = scattered("main", 100, 990us, 1000);
  const Export folded = to_folded(Selection(profile, {}));
  CHECK(periods_by_root(folded.bytes).at("main") == 100);
  CHECK(folded.notes.empty());
}

TEST_CASE("gmon's sampled arcs share a function among its callers by time, not by samples") {
  Profile profile = profile_of({{"often;work", 100}, {"seldom;work", 30}});
  profile.info.rate_hz = 100;
  for (std::size_t index = 100; index < 130; ++index) profile.samples[index].value = Nanoseconds(10ms).count();
  const std::string bytes = to_gmon(Selection(profile, {}), true).bytes;

  // The file ends in the two arcs. Each is a tag, two addresses and a count.
  constexpr std::size_t arc_size = 21;
  const auto count_before = [&](std::size_t end) {
    return ByteReader(std::string_view(bytes).substr(end - 4, 4)).fixed<std::uint32_t>();
  };
  CHECK(count_before(bytes.size() - arc_size) == 10);
  CHECK(count_before(bytes.size()) == 30);
}

}  // namespace
}  // namespace prof::test
