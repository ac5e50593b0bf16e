#include <catch2/catch.hpp>

#include "core/query/hotspots.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

TEST_CASE("a deep recursion is walked in bounded steps, and every function keeps its total") {
  const std::string cycle = GENERATE(";f", ";f;g>h;k");
  std::string stack = "main";
  for (int depth = 0; depth < 2000; ++depth) stack += depth == 1500 ? ";once" + cycle : cycle;
  const Profile profile = profile_of({{stack + ";leaf", 3}, {"main" + cycle, 1}});
  const Selection selection(profile, {});

  std::size_t longest = 0;
  const auto measure = [&](const StackTotal& /*total*/, const Path& path) {
    longest = std::max(longest, path.steps.size());
  };
  selection.for_each_path(Recursion::Shortened, measure);
  CHECK(longest < 400);
  selection.for_each_path(Recursion::Whole, measure);
  CHECK(longest > 2000);

  std::map<std::string, std::uint64_t> totals;
  for (const Hotspot& row : hotspots(selection))
    totals[std::string(selection.functions()[*row.code.function].name)] = row.times.total.samples;
  CHECK(totals.at("main") == 4);
  CHECK(totals.at("f") == 4);
  CHECK(totals.at("once") == 3);
  CHECK(totals.at("leaf") == 3);
}

}  // namespace
}  // namespace prof::test
