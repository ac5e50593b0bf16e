#include "core/query/diff.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text/function_name.h"
#include "core/query/call_counts.h"

namespace prof {
namespace {

struct CallTally {
  std::uint64_t sum = 0;
  std::uint64_t runs = 0;

  std::optional<std::uint64_t> mean() const { return runs > 0 ? std::optional((sum + runs / 2) / runs) : std::nullopt; }
};

struct FunctionTallies {
  Tallies own;
  Tallies total;
  std::array<CallTally, 2> calls;
  bool are_calls_complete = true;
};
using TalliesByFunction = std::map<MatchId, FunctionTallies>;

void add_times(const Run& run, std::size_t side, FunctionMatcher& matcher, TalliesByFunction& tallies) {
  struct Sums {
    Cost own;
    Cost total;
    const StackTotal* last_counted = nullptr;  // a function counts once toward its total in each stack
  };
  std::vector<Sums> sums;
  const auto sums_of = [&](const Step& step) -> Sums& {
    const MatchId id = matcher.match(*run.selection, step.function);
    sums.resize(matcher.matched().size());
    return sums[number(id)];
  };
  run.selection->for_each_path(Recursion::WithoutKnownCalls, [&](const StackTotal& stack_total, const Path& path) {
    for (const Step& step : path.steps) {
      Sums& function = sums_of(step);
      if (std::exchange(function.last_counted, &stack_total) != &stack_total) function.total += stack_total.cost;
    }
    sums_of(path.steps.back()).own += stack_total.cost;
  });
  for (std::size_t index = 0; index < sums.size(); ++index) {
    if (!sums[index].last_counted) continue;
    FunctionTallies& function = tallies[static_cast<MatchId>(index)];
    function.own[side].add(run, sums[index].own);
    function.total[side].add(run, sums[index].total);
  }
}

void add_calls(const Selection& selection, std::size_t side, FunctionMatcher& matcher, TalliesByFunction& tallies) {
  const MeasuredCalls& measured = selection.calls();
  std::map<MatchId, std::uint64_t> sums;
  for (const auto& probed : measured.functions()) {
    const std::optional<std::uint64_t> calls = measured.calls(probed.first);
    if (!calls || is_split_part(selection.functions()[probed.first].name)) continue;
    const MatchId id = matcher.match(selection, probed.first);
    sums[id] += *calls;
    if (!measured.is_complete(probed.first)) tallies[id].are_calls_complete = false;
  }
  for (const auto& [id, calls] : sums) {
    tallies[id].calls[side].sum += calls;
    ++tallies[id].calls[side].runs;
  }
}

std::vector<FunctionChange> function_changes(const Sides& sides, const ChangeTest& test) {
  FunctionMatcher matcher(sides);
  TalliesByFunction tallies;
  for (const std::size_t side : {0, 1}) {
    for (const Run& run : sides[side]) {
      if (!run.selection) continue;
      add_times(run, side, matcher, tallies);
      add_calls(*run.selection, side, matcher, tallies);
    }
  }
  // A function that was probed, but never called or sampled, gets no row.
  std::erase_if(tallies, [&](const auto& entry) {
    const FunctionTallies& function = entry.second;
    return test.size_of(function.total) == 0 && function.calls[0].sum + function.calls[1].sum == 0;
  });

  // Totals overlap, and most are small, so those share their alpha by the square of their size.
  const auto own_part = [&](const FunctionTallies& function) { return test.size_of(function.own); };
  const auto total_part = [&](const FunctionTallies& function) { return std::pow(test.size_of(function.total), 2); };
  double all_own = 0;
  double all_total = 0;
  for (const auto& [id, function] : tallies) {
    all_own += own_part(function);
    all_total += total_part(function);
  }
  std::vector<FunctionChange> changes;
  changes.reserve(tallies.size());
  for (const auto& [id, function] : tallies) {
    changes.push_back({matcher.matched()[id],
                       test.judge(function.own, family_alpha * own_part(function) / all_own),
                       test.judge(function.total, family_alpha * total_part(function) / all_total),
                       {function.total[0].sampled_runs, function.total[1].sampled_runs},
                       {function.calls[0].mean(), function.calls[1].mean()},
                       function.are_calls_complete});
  }
  std::ranges::stable_sort(changes, std::greater(), [](const FunctionChange& change) {
    return std::tuple(change.own.is_significant, std::abs(change.own.difference()),
                      std::abs(change.total.difference()));
  });
  return changes;
}

}  // namespace

Diff diff(const Sides& sides) {
  const ChangeTest test(sides);
  Diff result{.measure = first_selection(sides[0]).filter().measure.value_or(Measure::Running),
              .quantity = first_selection(sides[0]).quantity()};
  Tallies whole;
  for (const std::size_t side : {0, 1}) {
    for (const Run& run : sides[side]) {
      const Cost cost = run.selection ? run.selection->total() : Cost{};
      whole[side].add(run, cost);
      result.sides[side].runs.push_back(
          {run.name, run.work, result.quantity.amount(cost.value) / run.work, cost.samples});
    }
    if (sides[side].size() > 1) result.sides[side].deviation = std::sqrt(test.observe(whole, side).variance);
  }
  result.selection = test.judge_selection(whole);
  result.functions = function_changes(sides, test);
  return result;
}

Diff diff(const Selection& before, const Selection& after, double work_before, double work_after) {
  return diff(Sides{{{{side_names[0], &before.profile(), &before, work_before, before.quantity().event}},
                     {{side_names[1], &after.profile(), &after, work_after, after.quantity().event}}}});
}

}  // namespace prof
