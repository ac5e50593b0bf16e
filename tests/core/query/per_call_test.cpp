#include "core/query/per_call.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/query/diff.h"
#include "tests/support/catch.h"
#include "tests/support/made_up_runs.h"

namespace prof::test {
namespace {

// Gives the profile a count for a function that has samples.
void count_calls(Profile& profile, const std::string& function, std::uint64_t calls) {
  const Functions functions(profile);
  for (const FrameId frame : profile.frames.ids()) {
    if (functions[functions.host_of(frame)].name != function) continue;
    profile.calls.functions.push_back({.entry = frame, .calls = calls});
    profile.calls.intervals = {{{}, std::chrono::hours(1)}};
    return;
  }
  FAIL("the profile has no " << function);
}

Error refusal(const Profile& profile, const Filter& filter, const std::string& function) {
  try {
    counted_calls_to(function, Selection(profile, filter_per_call(filter, function)), "a.data");
  } catch (const Error& error) {
    return error;
  }
  FAIL("the calls were given");
  return Error("");
}

TEST_CASE("the cost of a call is the time under the function, divided by its counted calls") {
  Profile old_profile = profile_of({{"main;mix", 100}, {"main;mix;filter", 200}, {"main;idle", 50}});
  Profile new_profile = profile_of({{"main;mix", 200}, {"main;mix;filter", 200}, {"main;idle", 900}});
  count_calls(old_profile, "mix", 10);
  count_calls(new_profile, "mix", 40);
  const Selection before(old_profile, filter_per_call({}, "mix"));
  const Selection after(new_profile, filter_per_call({}, "mix"));
  const Change change = diff(before, after, static_cast<double>(counted_calls_to("mix", before, "old")),
                             static_cast<double>(counted_calls_to("mix", after, "new")))
                            .selection;
  CHECK(change.before == Approx(0.030));
  CHECK(change.after == Approx(0.010));
}

TEST_CASE("diff --per leaves alone the functions that --function names") {
  CHECK(filter_per_call({.functions = {"filter"}}, "mix").functions == std::vector<std::string>{"filter"});
}

TEST_CASE("diff --per divides each run by its own calls, also when --function names another function") {
  const auto run_of = [](int calls, int filter_milliseconds) {
    Profile profile = profile_of({{"main;mix", calls}, {"main;mix;filter", calls * filter_milliseconds}});
    count_calls(profile, "mix", calls);
    return profile;
  };
  const MadeUpRuns runs({run_of(100, 2), run_of(300, 2)}, {run_of(50, 4), run_of(500, 4), run_of(200, 4)});
  const Diff whole = diff(runs.select({}, "mix"));
  CHECK(whole.selection.before == Approx(0.003));
  CHECK(whole.selection.after == Approx(0.005));
  CHECK(whole.selection.is_significant);
  const auto mix = std::ranges::find(whole.functions, "mix", &FunctionChange::function);
  CHECK(mix->calls[0] == 200U);
  CHECK(mix->calls[1] == 250U);
  CHECK(diff(runs.select({.functions = {"filter"}}, "mix")).selection.percent().value() == Approx(100));
}

TEST_CASE("calls to a function's clones are added up, and those to its split-off part are not") {
  Profile profile = profile_of({{"main;mix;mix.part.0", 1}, {"main;mix.constprop.0", 1}});
  count_calls(profile, "mix", 10);
  count_calls(profile, "mix.part.0", 7);
  count_calls(profile, "mix.constprop.0", 5);
  CHECK(counted_calls_to("mix", Selection(profile, filter_per_call({}, "mix")), "a.data") == 15);
}

TEST_CASE("diff --per says how to count calls when the recording has no counts") {
  const Error error = refusal(profile_of({{"main;mix", 5}}), {}, "mix");
  CHECK(std::string(error.what()) == "'a.data' has no counted calls to mix");
  CHECK_THAT(error.hint(), Contains("--count-calls"));
}

TEST_CASE("diff --per refuses to divide part of the time by all of the calls") {
  Profile profile = profile_of({{"main;mix", 5}});
  count_calls(profile, "mix", 10);
  CHECK_THAT(refusal(profile, {.from_seconds = 0.002}, "mix").hint(), Contains("not counted by time"));
}

}  // namespace
}  // namespace prof::test
