#include "core/query/hotspots.h"
#include "tests/support/catch.h"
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
  selection.for_each_path(Recursion::WithoutRepeats, measure);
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

// Each shown function, each pair of them that are caller and callee, and where the path ends.
auto calls_of(const Path& path) {
  std::set<std::pair<FunctionId, FunctionId>> calls;
  for (std::size_t index = 1; index < path.steps.size(); ++index)
    calls.emplace(path.steps[index - 1].function, path.steps[index].function);
  return std::tuple(calls, path.steps.front().function, path.steps.back().function, path.is_external,
                    path.callees.size());
}

TEST_CASE("a recursion with no period is summed in bounded steps, with every call that it made") {
  std::mt19937 random(1);
  const std::array frames{";lib.so!a", ";lib.so!b", ";lib.so!c>d", ";lib.so!e", ";callback"};
  std::string stack = "main";
  Stacks stacks;
  for (int depth = 1; depth <= 3000; ++depth) {
    stack += depth == 2000 ? ";lib.so!once" : frames.at(random() % frames.size());
    if (depth % 97 == 0) stacks.insert(stacks.end(), {{stack, 1}, {stack + ";lib.so!leaf", 1}});
  }
  const Profile profile = profile_of(stacks);
  Filter filter;
  if (GENERATE(false, true)) filter.modules = {"lib.so"};
  const Selection selection(profile, filter);
  selection.for_each_path(Recursion::WithoutKnownCalls, [&](const StackTotal& total, const Path& path) {
    Path whole;
    selection.expand(total, Recursion::Whole, whole);
    CHECK(path.steps.size() < 450);
    CHECK((calls_of(path) == calls_of(whole)));
  });
}

}  // namespace
}  // namespace prof::test
