#include "core/query/coverage.h"

#include <nlohmann/json.hpp>

#include "core/query/choose_function.h"
#include "core/query/diff.h"
#include "core/query/health.h"
#include "core/query/lines.h"
#include "core/report/view.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

void add_unseen(Profile& profile, UnseenCause cause, Nanoseconds time) {
  const FrameId frame = profile.frames.add({profile.modules.add(unseen_module()), number(cause)});
  profile.samples.push_back({.value = time.count(), .stack = profile.stacks.add({whole_root, frame})});
}

TEST_CASE("unseen time has a row and a field of its own, and is no sample") {
  Profile profile = profile_of({{"main;libfoo.so!mix", 300}});
  add_unseen(profile, UnseenCause::KernelTime, 700ms);
  const auto whole = nlohmann::json::parse(hotspots_view(Selection(profile, {}), {.format = Format::Json}));
  CHECK(whole.at("samples").get<int>() == 300);
  CHECK(whole.at("seconds").get<double>() == Approx(0.3));
  CHECK(whole.at("unseen_seconds").get<double>() == Approx(0.7));
  CHECK(whole.at("rate_hz").get<double>() == Approx(1000));
  CHECK(whole.at("rows").at(0).at("function").get<std::string>() == "[unseen]");

  // It may have been in the module too, so that module's report says so.
  CHECK_THAT(hotspots_view(Selection(profile, {.modules = {"foo"}}), {}),
             Contains("0.700 s of the 1.000 s of CPU time (70%) is unseen") && Contains("--sampler ptrace") &&
                 !Contains("[unseen]"));
}

TEST_CASE("unseen time is noted only when it is over 5%") {
  Profile profile = profile_of({{"main", 1000}});
  add_unseen(profile, UnseenCause::ShortThreads, 50ms);
  CHECK(health_notes(Selection(profile, {})).empty());
  profile.samples.back().value *= 2;
  CHECK_THAT(health_notes(Selection(profile, {})).at(0), Contains("threads too short-lived"));
}

TEST_CASE("a recording that has only a CPU clock has the difference as unseen time") {
  Profile profile = profile_of({{"main", 100}});
  profile.totals.cpu_clock = CpuTime{120ms};
  CHECK(unseen_time(Selection(profile, {})) == 20ms);
  CHECK_THAT(health_notes(Selection(profile, {})).at(0), Contains("0.020 s of the 0.120 s"));
}

TEST_CASE("a change in unseen time alone is never marked in a diff") {
  Profile before = profile_of({{"main", 1000}});
  Profile after = before;
  add_unseen(before, UnseenCause::ShortThreads, 100ms);
  add_unseen(after, UnseenCause::ShortThreads, 900ms);
  const Diff result = diff(Selection(before, {}), Selection(after, {}), 1, 1);
  REQUIRE(result.functions.size() == 2);
  for (const FunctionChange& change : result.functions) CHECK_FALSE(change.own.is_significant);
}

TEST_CASE("few samples are noted, with the error that they allow") {
  const Profile profile = profile_of({{"main", 1000}, {"main;libfoo.so!mix", 25}});
  CHECK_FALSE(few_samples_note(Selection(profile, {})).has_value());
  CHECK_THAT(few_samples_note(Selection(profile, {.modules = {"foo"}})).value(), Contains("off by 20 points"));
}

TEST_CASE("unseen time cannot be annotated, and that is not blamed on symbols") {
  Profile profile = profile_of({{"main", 1}});
  const StackId stack = profile.stacks.add({whole_root, profile.frames.add({profile.modules.add(unseen_module())})});
  profile.samples.push_back({.value = 1000, .stack = stack});
  CHECK_THROWS_WITH(choose_function(Selection(profile, {}), "[unseen]"), Contains("no sample saw"));
}

TEST_CASE("a range of time clips a wait, and chooses ready time") {
  Profile profile = profile_of({{"main", 1}});
  profile.samples = {
      {.time = 10s, .value = Nanoseconds(8s).count(), .stack = profile.samples[0].stack, .metric = waiting_time}};
  profile.info.covers_ready = true;
  profile.ready_times = {{1s, {}, 5ms}, {4s, {}, 7ms}};
  const Selection selection(profile, {.from_seconds = 3, .to_seconds = 4.5, .measure = Measure::Waiting});
  CHECK(selection.total().duration() == 1500ms);
  CHECK(selection.ready() == 7ms);
}

TEST_CASE("a recording with no samples has its real reason") {
  Profile profile;
  profile.totals.duration = 2s;
  CHECK_THAT(why_no_samples(profile, {}).what(), Contains("next to no CPU time"));
  CHECK_THAT(why_no_samples(profile, {{UnseenCause::KernelTime, 1s}}).hint(), Contains("--sampler ptrace"));
  profile.totals.obstacle = "Yama denies it";
  CHECK_THAT(why_no_samples(profile, {{UnseenCause::Refused, 1s}}).what(), Contains("Yama"));
  profile.totals.paused = 2s;
  CHECK_THAT(why_no_samples(profile, {}).what(), Contains("paused throughout"));
}

TEST_CASE("a range that has more waiting than its length says why") {
  Profile profile = profile_of({{"main", 100}});
  profile.info.covers_waiting = true;
  const Sample wait{std::chrono::milliseconds(100), 90'000'000, {}, profile.samples[0].stack, waiting_time};
  const Filter range{.from_seconds = 0.02, .to_seconds = 0.04};
  profile.samples.push_back(wait);
  CHECK(!excess_waiting_note(Selection(profile, range)));
  profile.samples.push_back(wait);
  CHECK(excess_waiting_note(Selection(profile, range)));
}

}  // namespace
}  // namespace prof::test
