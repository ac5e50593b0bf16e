#include "core/base/error.h"
#include "core/query/call_tree.h"
#include "core/query/health.h"
#include "core/query/hotspots.h"
#include "core/query/merge.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using Counts = std::map<std::string, std::array<std::uint64_t, 3>>;  // Self, External and Total

Counts counts_of(const Profile& profile, const Filter& filter = {}) {
  const Selection selection(profile, filter);
  Counts counts;
  for (const Hotspot& row : hotspots(selection)) {
    counts[selection.functions()[*row.code.function].name] = {row.times.self.samples, row.times.external.samples,
                                                              row.times.total.samples};
  }
  return counts;
}

Profile plugin_profile() {
  return profile_of({{"main;libfoo.so!entry;libfoo.so!mix", 5},
                     {"main;libfoo.so!entry;libc.so!memcpy", 3},
                     {"audio@main;libfoo.so!entry;callback;libfoo.so!mix>clamp", 2},
                     {"main;idle", 10}});
}

TEST_CASE("a recursive function counts once toward its total") {
  CHECK(counts_of(profile_of({{"main;f;f;f", 3}, {"main;g", 1}})) ==
        Counts{{"main", {0, 0, 4}}, {"f", {3, 0, 3}}, {"g", {1, 0, 1}}});
}

TEST_CASE("a module filter keeps the stacks through it, and charges other code below it as External") {
  CHECK(counts_of(plugin_profile(), {.modules = {"foo"}}) ==
        Counts{{"entry", {0, 3, 10}}, {"mix", {5, 0, 7}}, {"clamp", {2, 0, 2}}});
  CHECK(counts_of(plugin_profile(), {.modules = {"foo"}, .keeps_inlined = false}) ==
        Counts{{"entry", {0, 3, 10}}, {"mix", {7, 0, 7}}});
}

TEST_CASE("excluding a module drops no sample") {
  const Counts counts = counts_of(plugin_profile(), {.excluded_modules = {"libc", "host"}});
  CHECK(counts.at("entry") == std::array<std::uint64_t, 3>{0, 3, 10});
  CHECK(counts.at("[excluded]") == std::array<std::uint64_t, 3>{0, 10, 10});
}

TEST_CASE("filters of one kind are ORed, and different kinds ANDed") {
  const Profile profile = plugin_profile();
  const auto samples = [&](const Filter& filter) { return Selection(profile, filter).total().samples; };
  CHECK(samples({.functions = {"memcpy", "clamp"}}) == 5);
  CHECK(samples({.threads = {"main"}, .functions = {"memcpy", "clamp"}}) == 3);
  CHECK(samples({.processes = {"100"}, .threads = {"101"}}) == 2);
  CHECK(samples({.from_seconds = 0.004, .to_seconds = 0.009}) == 5);
  CHECK_THROWS_WITH(samples({.threads = {"audio"}, .functions = {"idle"}}), Contains("no sample is left"));
}

TEST_CASE("a filter that matches nothing lists the nearest names") {
  const auto hint = [](const Filter& filter) {
    try {
      counts_of(plugin_profile(), filter);
    } catch (const Error& error) {
      return error.hint();
    }
    return std::string();
  };
  CHECK(hint({.modules = {"libfo.so"}}) == "the recording has: libfoo.so (35%), libc.so (15%), host (50%)");
  CHECK_THAT(hint({.threads = {"audo"}}), Contains("has: audio 101 (10%)"));
  CHECK_THAT(hint({.functions = {"memcyp"}}), Contains("has: memcpy"));
  CHECK_THROWS_WITH(GroupKeys::parse("module,thred"), "there is no key 'thred'");
}

TEST_CASE("times come from weights, not from counts") {
  Profile profile = profile_of({{"light", 3}, {"heavy", 1}});
  profile.samples.back().value *= 9;
  const Selection selection(profile, {});
  CHECK(selection.functions()[*hotspots(selection).front().code.function].name == "heavy");
  CHECK(achieved_rate_hz(selection) == Approx(1000.0 / 3));
}

TEST_CASE("trees fold direct and mutual recursion") {
  const Profile profile =
      profile_of({{"main;f;f;f;leaf", 1}, {"main;f;leaf", 1}, {"main;a;b;a;b;a;b", 1}, {"main;a;b", 1}});
  const Selection selection(profile, {});
  CHECK(call_tree(selection, CallTree::Direction::TopDown).nodes.size() == 6);  // the root, main, f, leaf, a and b
}

TEST_CASE("merging adds up one build's functions, and keeps other builds and all processes apart") {
  const Profile first = profile_of({{"main;libfoo.so!mix", 3}});
  Profile other_build = first;
  other_build.modules[ModuleId{1}].origin = ElfOrigin{.build_id = "cd"};
  Profile moved = first;
  moved.modules[ModuleId{1}].path = "/elsewhere/libfoo.so";
  Merger merger;
  for (const Profile* part : std::array<const Profile*, 3>{&first, &other_build, &moved}) merger.add(*part, "x");
  merger.finish();

  const Selection selection(merger.result(), {.modules = {"foo"}});
  const std::vector<Hotspot> rows = hotspots(selection);
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].times.self.samples == 6);
  CHECK(rows[1].times.self.samples == 3);
  CHECK(merger.result().processes.size() == 3);
}

}  // namespace
}  // namespace prof::test
