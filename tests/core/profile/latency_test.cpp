#include "core/profile/latency.h"

#include <random>

#include "tests/support/catch.h"

namespace prof::test {
namespace {

void add_call(Latency& latency, std::uint64_t duration_ns, bool is_kept) {
  ++latency.buckets[bucket_of(duration_ns)];
  latency.total_ns += duration_ns;
  latency.longest_ns = std::max(latency.longest_ns, duration_ns);
  if (is_kept) latency.slowest.push_back({.duration_ns = duration_ns});
}

TEST_CASE("a bucket holds the times that share their six highest bits") {
  CHECK(bucket_of(63) == 63);
  CHECK(bucket_end(63) == 63);
  CHECK(bucket_of(1055) == 1024);
  CHECK(bucket_end(1024) == 1055);
  CHECK(bucket_of(1056) == 1056);
}

TEST_CASE("all calls are known to be kept only above the slowest bucket that lacks one") {
  Latency latency;
  add_call(latency, 100'000, true);
  add_call(latency, 1030, true);
  CHECK(all_kept_above_ns(latency) == 0);
  add_call(latency, 1025, false);
  CHECK(all_kept_above_ns(latency) == 1055);
  add_call(latency, 1 << 20, false);  // as when a full buffer loses the slowest of all
  CHECK(all_kept_above_ns(latency) == (1 << 20) + (1 << 15) - 1);
}

TEST_CASE("a change of bias keeps every call, and never hides one that is missing") {
  std::mt19937 random(3);
  for (int round = 0; round < 500; ++round) {
    const std::uint64_t from = random() % 2000;
    const std::uint64_t to = random() % 2000;
    Latency latency;
    std::uint64_t longest_missing = 0;
    for (int call = 0; call < 50; ++call) {
      const std::uint64_t duration = from + random() % 20'000;
      const bool is_kept = call > 0 && random() % 8 != 0;
      add_call(latency, duration, is_kept);
      if (!is_kept) longest_missing = std::max(longest_missing, duration - from + to);
    }
    const Latency moved = with_bias(latency, from, to);
    REQUIRE(timed_calls(moved) == 50);
    REQUIRE(moved.total_ns - 50 * to == latency.total_ns - 50 * from);
    REQUIRE(moved.longest_ns - to == latency.longest_ns - from);
    REQUIRE(all_kept_above_ns(moved) >= longest_missing);
    REQUIRE(all_kept_above_ns(moved) <= longest_missing + longest_missing / 15 + 128);
  }
}

}  // namespace
}  // namespace prof::test
