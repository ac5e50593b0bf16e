#include "core/query/diff.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/query/diff_tree.h"
#include "tests/support/catch.h"
#include "tests/support/made_up_runs.h"

namespace prof::test {
namespace {

using RunCounts = std::array<std::size_t, 2>;

// Draws recordings of one program, in which "hot" has half the time and the rest is spread over many functions.
class Program {
 public:
  explicit Program(int functions) {
    Stacks stacks{{"main;work;hot", 1}};
    for (int index = 1; index < functions; ++index) stacks.emplace_back("main;f" + std::to_string(index), 1);
    shape_ = profile_of(stacks);
  }

  Profile record(double hot_samples, double other_samples) {
    Profile profile = shape_;
    profile.samples.assign(std::poisson_distribution<std::size_t>(hot_samples)(random_), shape_.samples.front());
    for (auto left = std::poisson_distribution<std::size_t>(other_samples)(random_); left > 0; --left) {
      profile.samples.push_back(shape_.samples[1 + random_() % (shape_.samples.size() - 1)]);
    }
    return profile;
  }

  // Each run's speed differs by 10%.
  std::vector<Profile> record_runs(int runs, double hot_samples, double other_samples) {
    std::vector<Profile> profiles;
    while (std::ssize(profiles) < runs) {
      const double slowness = std::normal_distribution(1.0, 0.1)(random_);
      profiles.push_back(record(slowness * hot_samples, slowness * other_samples));
    }
    return profiles;
  }

 private:
  Profile shape_;
  std::mt19937 random_{3};
};

Diff diff_of(const Profile& before, const Profile& after, double work_after = 1) {
  return diff(Selection(before, {}), Selection(after, {}), 1, work_after);
}

const FunctionChange& change_of(const Diff& result, std::string_view name) {
  const auto found = std::ranges::find(result.functions, name, &FunctionChange::function);
  REQUIRE(found != result.functions.end());
  return *found;
}

TEST_CASE("diff raises a false alarm in at most 5% of pairs, however many functions there are", "[trials]") {
  const auto [functions, pairs] = GENERATE(std::pair(2, 400), std::pair(20, 400), std::pair(500, 100));
  const double work_after = functions == 20 ? 3 : 1;
  Program program(functions);
  int alarms = 0;
  for (int pair = 0; pair < pairs; ++pair) {
    const Diff result =
        diff_of(program.record(1500, 1500), program.record(1500 * work_after, 1500 * work_after), work_after);
    const auto is_marked = [](const FunctionChange& row) { return row.own.is_significant || row.total.is_significant; };
    alarms += result.selection.is_significant || std::ranges::any_of(result.functions, is_marked) ? 1 : 0;
  }
  CHECK(alarms <= pairs / 20);
}

TEST_CASE("at 3,000 samples diff catches a 20% slowdown of the selection, or of half of it, in 95% of pairs",
          "[trials]") {
  constexpr int pairs = 150;
  Program program(200);
  int selections = 0;
  int functions = 0;
  int callers = 0;
  for (int pair = 0; pair < pairs; ++pair) {
    const Profile before = program.record(1500, 1500);
    selections += diff_of(before, program.record(1800, 1800)).selection.is_significant ? 1 : 0;
    const Diff result = diff_of(before, program.record(1800, 1500));
    functions += change_of(result, "hot").own.is_significant ? 1 : 0;
    callers += change_of(result, "work").total.is_significant ? 1 : 0;
  }
  CHECK(std::min({selections, functions, callers}) >= 0.95 * pairs);
}

TEST_CASE("with noisy runs, at most 3% of unchanged diffs mark any row, and a doubled function is found", "[trials]") {
  const auto [runs_before, runs_after] = GENERATE(std::pair(5, 5), std::pair(2, 6), std::pair(6, 1));
  constexpr int trials = 100;
  Program program(100);
  int row_alarms = 0;
  int frame_alarms = 0;
  int found = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const std::vector<Profile> before = program.record_runs(runs_before, 500, 500);
    const MadeUpRuns same(before, program.record_runs(runs_after, 500, 500));
    const auto is_marked = [](const FunctionChange& row) { return row.own.is_significant || row.total.is_significant; };
    row_alarms += std::ranges::any_of(diff(same.select()).functions, is_marked) ? 1 : 0;
    const DiffTree tree(same.select());
    bool has_colour = false;
    // The root and `main` have the selection's verdict.
    for (std::uint32_t node = 2; node < tree.nodes().size(); ++node) has_colour |= tree.change_of(node).is_significant;
    frame_alarms += has_colour ? 1 : 0;
    const MadeUpRuns slower(before, program.record_runs(runs_after, 1000, 500));
    found += change_of(diff(slower.select()), "hot").own.is_significant ? 1 : 0;
  }
  CAPTURE(runs_before, runs_after);
  CHECK(row_alarms <= 3);
  CHECK(frame_alarms <= 2);
  if (runs_after == 5) CHECK(found >= 95);
}

TEST_CASE("a function counts as zero in the runs that lack it, and one burst of it is not significant") {
  const MadeUpRuns runs(
      {profile_of({{"main", 1000}}), profile_of({{"main", 1010}}), profile_of({{"main", 990}})},
      {profile_of({{"main", 1000}, {"main;collect", 600}}), profile_of({{"main", 1005}}), profile_of({{"main", 995}})});
  const Diff result = diff(runs.select());
  const FunctionChange& collect = change_of(result, "collect");
  CHECK(collect.own.after == Approx(0.2));
  CHECK(collect.sampled_runs == RunCounts{0, 1});
  CHECK_FALSE(collect.own.is_significant);
  CHECK_FALSE(result.selection.is_significant);
}

TEST_CASE("runs that agree on a few samples prove no more than sampling noise allows") {
  const auto runs_of = [](int rare) { return std::vector(3, profile_of({{"main", 1000}, {"main;rare", rare}})); };
  CHECK_FALSE(change_of(diff(MadeUpRuns(runs_of(1), runs_of(3)).select()), "rare").own.is_significant);
  CHECK(change_of(diff(MadeUpRuns(runs_of(1), runs_of(50)).select()), "rare").own.is_significant);
}

TEST_CASE("runs of different rates are compared by their time") {
  Profile slow = profile_of({{"main", 100}});
  slow.info.rate_hz = 100;
  for (Sample& sample : slow.samples) sample.value *= 10;
  const Profile fast = profile_of({{"main", 1000}});
  const Diff result = diff(MadeUpRuns({fast, slow}, {slow, slow, fast}).select());
  CHECK(result.selection.before == Approx(1));
  CHECK(result.selection.after == Approx(1));
  CHECK_FALSE(result.selection.is_significant);
}

TEST_CASE("a steady change in one long wait is significant over several runs") {
  const auto waiting = [](int milliseconds) {
    Profile profile = profile_of({{"main;sleep", 1}});
    profile.info.covers_waiting = true;
    profile.samples.front().metric = waiting_time;
    profile.samples.front().value *= milliseconds;
    return profile;
  };
  const MadeUpRuns runs({waiting(1000), waiting(1002), waiting(1001)}, {waiting(1500), waiting(1501), waiting(1503)});
  CHECK(diff(runs.select({.measure = Measure::Waiting})).selection.is_significant);
}

TEST_CASE("the tree of a diff has the stacks of both sides, with a function's parts as one frame") {
  const MadeUpRuns runs(
      {profile_of({{"main;f", 100}, {"main;old", 300}}), profile_of({{"main;f", 120}, {"main;old", 300}})},
      {profile_of({{"main;f", 10}, {"main;f;f.part.0", 100}, {"main;fresh;f", 70}})});
  const DiffTree tree(runs.select());
  std::vector<std::string> paths{""};
  std::map<std::string, std::pair<long, long>> milliseconds;
  for (std::uint32_t index = 1; index < tree.nodes().size(); ++index) {
    const DiffTree::Node& node = tree.nodes()[index];
    paths.push_back(paths[node.parent] + '/' + tree.functions()[node.function.value()].function);
    milliseconds[paths.back()] = {std::lround(1000 * tree.mean_time(index, 0)),
                                  std::lround(1000 * tree.mean_time(index, 1))};
  }
  CHECK(milliseconds == decltype(milliseconds){{"/main", {410, 180}},
                                               {"/main/f", {110, 110}},
                                               {"/main/old", {300, 0}},
                                               {"/main/fresh", {0, 70}},
                                               {"/main/fresh/f", {0, 70}}});
}

TEST_CASE("diff matches functions across a rebuild that renames clones and changes inlining") {
  const Diff result = diff_of(profile_of({{"libx.so.1!f;libx.so.1!g.isra.0", 100}, {"libx.so.1!old", 50}}),
                              profile_of({{"libx.so.2!f>g", 60}, {"libx.so.2!g.cold", 40}, {"libx.so.2!fresh", 50}}));
  CHECK(change_of(result, "g").own.difference() == Approx(0).margin(1e-9));
  CHECK(change_of(result, "old").sampled_runs == RunCounts{1, 0});
  CHECK(change_of(result, "fresh").sampled_runs == RunCounts{0, 1});
  CHECK(change_of(result, "fresh").own.is_significant);
}

TEST_CASE("diff takes the one module chosen on each side for the same, whatever the two are called") {
  const Profile before = profile_of({{"main;mixer, old.so!f", 10}});
  const Profile after = profile_of({{"main;mixer, new.so!f", 10}});
  const Filter filter{.modules = {"mixer*"}};
  const Diff result = diff(Selection(before, filter), Selection(after, filter));
  REQUIRE(result.functions.size() == 1);
  CHECK(result.functions.front().sampled_runs == RunCounts{1, 1});
}

TEST_CASE("only growth that is both significant and large enough fails a diff") {
  CHECK(Change{1, 1.5, true}.grew_significantly_by(49));
  CHECK_FALSE(Change{1, 1.5, true}.grew_significantly_by(50));
  CHECK_FALSE(Change{1, 1.5, false}.grew_significantly_by(0));
  CHECK_FALSE(Change{1, 0.5, true}.grew_significantly_by(0));
}

}  // namespace
}  // namespace prof::test
