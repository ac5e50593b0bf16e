#include "core/query/diff.h"

#include <catch2/catch.hpp>

#include <algorithm>

#include "tests/support/profiles.h"

namespace prof::test {
namespace {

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

 private:
  Profile shape_;
  std::mt19937 random_{3};
};

Diff diff_of(const Profile& before, const Profile& after, double work_after = 1) {
  return diff(Selection(before, {}), Selection(after, {}), 1, work_after);
}

const FunctionChange& change_of(const Diff& result, const std::string& name) {
  const auto found = std::ranges::find(result.functions, name, &FunctionChange::function);
  REQUIRE(found != result.functions.end());
  return *found;
}

TEST_CASE("diff raises a false alarm in at most 5% of pairs, however many functions there are") {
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

TEST_CASE("at 3,000 samples diff catches a 20% slowdown of the selection, or of half of it, in 95% of pairs") {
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

TEST_CASE("diff matches functions across a rebuild that renames clones and changes inlining") {
  const Diff result = diff_of(profile_of({{"libx.so.1!f;libx.so.1!g.isra.0", 100}, {"libx.so.1!old", 50}}),
                              profile_of({{"libx.so.2!f>g", 60}, {"libx.so.2!g.cold", 40}, {"libx.so.2!fresh", 50}}));
  CHECK(change_of(result, "g").own.seconds() == Approx(0).margin(1e-9));
  CHECK_FALSE(change_of(result, "old").is_sampled);
  CHECK_FALSE(change_of(result, "fresh").was_sampled);
  CHECK(change_of(result, "fresh").own.is_significant);
}

TEST_CASE("diff takes the one module chosen on each side for the same, whatever the two are called") {
  const Profile before = profile_of({{"main;mixer, old.so!f", 10}});
  const Profile after = profile_of({{"main;mixer, new.so!f", 10}});
  const Filter filter{.modules = {"mixer*"}};
  const Diff result = diff(Selection(before, filter), Selection(after, filter));
  REQUIRE(result.functions.size() == 1);
  CHECK(result.functions.front().was_sampled);
  CHECK(result.functions.front().is_sampled);
}

TEST_CASE("only growth that is both significant and large enough fails a diff") {
  CHECK(Change{1, 1.5, true}.grew_significantly_by(49));
  CHECK_FALSE(Change{1, 1.5, true}.grew_significantly_by(50));
  CHECK_FALSE(Change{1, 1.5, false}.grew_significantly_by(0));
  CHECK_FALSE(Change{1, 0.5, true}.grew_significantly_by(0));
}

}  // namespace
}  // namespace prof::test
