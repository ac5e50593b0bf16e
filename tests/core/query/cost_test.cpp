#include "core/query/cost.h"

#include "core/query/health.h"
#include "core/query/selection.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// Two samples of 1 ms running, one of 5 ms waiting, and one of 9,000,000 page faults in another module.
Profile profile_of_three_metrics() {
  Profile profile = profile_of({{"main;f", 3}, {"main;libfoo.so!touch", 1}});
  profile.info.covers_waiting = true;
  profile.samples[2].metric = waiting_time;
  profile.samples[2].value = Nanoseconds(5ms).count();
  profile.samples[3].metric = profile.metrics.add({"page-faults", Unit::Count});
  profile.samples[3].value = 9'000'000;
  return profile;
}

TEST_CASE("by default running time is measured, with waiting time beside it") {
  const Profile profile = profile_of_three_metrics();
  const Cost total = Selection(profile, {}).total();
  CHECK(total.samples == 2);
  CHECK(total.duration() == 2ms);
  CHECK(total.squares == 2e12);
  CHECK(total.waiting_beside == 5ms);
}

TEST_CASE("a chosen kind of time is measured alone") {
  const auto [measure, samples, time] = GENERATE(table<Measure, std::uint64_t, Nanoseconds>(
      {{Measure::Running, 2, 2ms}, {Measure::Waiting, 1, 5ms}, {Measure::Both, 3, 7ms}}));
  const Profile profile = profile_of_three_metrics();
  const Cost total = Selection(profile, {.measure = measure}).total();
  CHECK(total.samples == samples);
  CHECK(total.duration() == time);
  CHECK(total.waiting_beside == 0ms);
}

TEST_CASE("events are not taken for time in a module's share") {
  const Profile profile = profile_of_three_metrics();
  const ModuleShare largest = module_shares(profile).front();
  CHECK(profile.modules[largest.module].name() == "host");
  CHECK(largest.share == 1);
}

}  // namespace
}  // namespace prof::test
