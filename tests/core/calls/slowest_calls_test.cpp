#include "core/calls/slowest_calls.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/catch.h"

namespace prof::test {
namespace {

TEST_CASE("the slowest of many calls are kept, slowest first, in whatever order they come") {
  std::vector<std::uint64_t> durations(100'000);
  std::iota(durations.begin(), durations.end(), 5000);
  if (GENERATE(false, true)) std::shuffle(durations.begin(), durations.end(), std::mt19937(1));
  SlowestCalls slowest;
  for (const std::uint64_t duration : durations) slowest.add(7, {.duration_ns = duration});
  const std::size_t room = SlowestCalls::room_for_each(1);
  CHECK(slowest.threshold_ns(7) > 50'000);
  CHECK(slowest.threshold_ns(7) <= 105'000 - room + 1);
  CHECK(slowest.threshold_ns(8) == SlowestCalls::shortest_ns);

  const std::vector<TimedCall> kept = slowest.take().at(7);
  REQUIRE(kept.size() == room);
  CHECK(kept.front().duration_ns == 104'999);
  CHECK(kept.back().duration_ns == 105'000 - room);
  CHECK(slowest.take().empty());
  CHECK(slowest.threshold_ns(7) == SlowestCalls::shortest_ns);
}

TEST_CASE("a call of under a microsecond is not kept") {
  SlowestCalls slowest;
  slowest.add(0, {.duration_ns = 999});
  slowest.add(0, {.duration_ns = 1000});
  CHECK(slowest.take().at(0) == std::vector<TimedCall>{{.duration_ns = 1000}});
}

TEST_CASE("many functions share the room for slow calls, and each keeps some") {
  SlowestCalls slowest;
  for (std::uint64_t call = 0; call < 300; ++call) {
    for (std::size_t function = 0; function < 500; ++function) slowest.add(function, {.duration_ns = 2000 + call});
  }
  const std::map<std::size_t, std::vector<TimedCall>> kept = slowest.take();
  REQUIRE(kept.size() == 500);
  CHECK(std::ranges::all_of(
      kept, [](const auto& calls) { return calls.second.size() == 100 && calls.second.back().duration_ns == 2200; }));
  CHECK(SlowestCalls::room_for_each(1'000'000) == 20);
}

}  // namespace
}  // namespace prof::test
