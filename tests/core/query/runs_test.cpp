#include "core/query/runs.h"

#include "core/query/diff.h"
#include "core/query/run_checks.h"
#include "tests/support/catch.h"
#include "tests/support/made_up_runs.h"

namespace prof::test {
namespace {

using Sentences = std::vector<std::string>;

Profile plain(int samples) { return profile_of({{"main", samples}}); }
Profile with_extras(int samples) { return profile_of({{"main", samples}, {"audio@main;libm.so!rare", 30}}); }

TEST_CASE("a run with no sample of the chosen function took no time, and a warning says so") {
  const MadeUpRuns runs({with_extras(100), plain(101), with_extras(102)}, {with_extras(103)});
  const Sides& sides = runs.select({.functions = {"rare"}});
  CHECK(diff(sides).selection.before == Approx(0.020));
  CHECK(comparison_warnings(sides, false) ==
        Sentences{"--function matches nothing in 'before2', where its time is taken as zero"});
}

TEST_CASE("a filter's name has to match in only one run") {
  const MadeUpRuns runs({with_extras(100), plain(100)}, {plain(200)});
  CHECK(diff(runs.select({.excluded_modules = {"libm"}})).selection.before == Approx(0.115));
  CHECK(diff(runs.select({.modules = {"host,libm"}})).selection.before == Approx(0.115));
  CHECK(diff(runs.select({.threads = {"main", "audio"}})).selection.before == Approx(0.115));
  CHECK_THROWS_WITH(runs.select({.excluded_modules = {"libz"}}), "in 'before1', no module matches 'libz'");
}

TEST_CASE("a run that a filter leaves nothing of is an error that names it") {
  const MadeUpRuns runs({with_extras(100), plain(100)}, {plain(200), plain(10)});
  CHECK_THROWS_WITH(runs.select({.modules = {"libm"}}), "in 'before2', no module matches 'libm'");
  CHECK_THROWS_WITH(runs.select({.threads = {"audio"}}), "in 'before2', no thread matches 'audio'");
  CHECK_THROWS_WITH(runs.select({.functions = {"rare"}}), "in 'after1', no function matches 'rare'");
  CHECK_THROWS_WITH(runs.select({.from_seconds = 0.05}), Contains("in 'after2', no sample is left"));
}

TEST_CASE("a recording that is given twice counts once, and cannot be on both sides of several runs") {
  const MadeUpRuns repeated({plain(100), plain(101), plain(100)}, {plain(102)});
  Sides sides = repeated.unselected();
  CHECK(drop_repeated_runs(sides) == Sentences{"'before3' is the same recording as 'before1', and is left out"});
  CHECK(sides[0].size() == 2);

  const MadeUpRuns shared({plain(100), plain(101)}, {plain(101)});
  sides = shared.unselected();
  CHECK_THROWS_WITH(drop_repeated_runs(sides), "'before2' before and 'after1' after are the same recording");
}

TEST_CASE("attached recordings of different lengths get a warning, unless the lengths are evened out") {
  const auto attached = [](int samples) {
    Profile profile = plain(samples);
    profile.info.command.clear();
    return profile;
  };
  const MadeUpRuns runs({attached(1000), attached(1010)}, {attached(2000)});
  CHECK_THAT(comparison_warnings(runs.select(), false).at(0),
             Contains("'before1' covers 1.000 s and 'after1' 2.000 s"));
  CHECK(comparison_warnings(runs.select(), true).empty());
  CHECK(comparison_warnings(runs.select({.to_seconds = 1}), false).empty());
  CHECK(comparison_warnings(MadeUpRuns({plain(1000)}, {plain(2000)}).select(), false).empty());
}

TEST_CASE("runs that were not made alike get a warning") {
  Profile odd = plain(101);
  odd.modules[ModuleId{}].origin = ElfOrigin{.build_id = "cd"};
  CHECK(comparison_warnings(MadeUpRuns({plain(100)}, {odd}).select(), false).empty());
  odd.info.covers_kernel = false;
  odd.info.covers_waiting = true;
  CHECK(comparison_warnings(MadeUpRuns({plain(100), odd}, {plain(102)}).select({.measure = Measure::Both}), false) ==
        Sentences{"'before1' has time in the kernel, and 'before2' does not",
                  "'before2' has waiting time, and 'before1' does not",
                  "the runs before are not all of one build: host differs between 'before1' and 'before2'"});
}

TEST_CASE("a note that many runs have is given once a side") {
  const Sentences notes =
      health_notes(MadeUpRuns({plain(1000), plain(10), plain(20), plain(30)}, {plain(15)}).select());
  REQUIRE(notes.size() == 2);
  CHECK_THAT(notes[0], Contains("before2: too few samples") && Contains("similar in 2 more of the runs before"));
  CHECK_THAT(notes[1], Contains("after1: too few samples") && !Contains("similar"));
}

}  // namespace
}  // namespace prof::test
