#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/base/text/printable.h"
#include "core/export/formats.h"
#include "core/export/periods.h"
#include "core/report/view.h"

namespace prof {
namespace {

// The lines are sorted, so those of one subtree lie together.
using StackTimes = std::map<std::string, std::int64_t>;

StackTimes stack_times(const Selection& selection) {
  Table<FunctionId, std::string> names;
  for (const FunctionId id : selection.functions().ids()) {
    std::ranges::replace(names[names.add(printable(selection.functions()[id].name))], ';', ':');
  }
  StackTimes stacks;
  std::string line;
  selection.for_each_path(Recursion::Whole, [&](const StackTotal& stack_total, const Path& path) {
    line = path.is_truncated ? "[truncated];" : "";
    for (const auto* steps : {&path.steps, &path.callees}) {
      for (const Step& step : *steps) line.append(names[step.function]) += ';';
    }
    line.pop_back();
    stacks[line] += stack_total.cost.value;
  });
  return stacks;
}

// Rounding each stack by itself is best where samples are worth about whole periods: a stack's count is then its
// samples, whatever the other stacks have. Where they are not, as in a merge of two rates, the errors all go one way.
// This allows them to add up to a few periods, which is well under the sampling error.
bool can_round_alone(const StackTimes& stacks, std::int64_t total, std::int64_t period) {
  constexpr std::int64_t most_periods = 5;
  constexpr int parts_of_total = 40;
  const std::int64_t most_error = std::min(most_periods * period, total / parts_of_total);
  std::int64_t error = 0;
  for (const auto& [stack, time] : stacks) {
    error += time - nearest_periods(time, period) * period;
    if (std::abs(error) > most_error) return false;
  }
  return true;
}

}  // namespace

Export to_folded(const Selection& selection) {
  const StackTimes stacks = stack_times(selection);
  // Events are written as they are.
  const std::int64_t period = selection.quantity().is_time() ? selection.profile().info.period().count() : 1;
  const bool rounds_alone = can_round_alone(stacks, selection.total().value, period);

  Export result;
  PeriodCounter carrying(period);
  std::size_t left_out = 0;
  for (const auto& [stack, time] : stacks) {
    const std::int64_t periods = rounds_alone ? nearest_periods(time, period) : carrying.count(time);
    if (periods > 0) result.bytes += fmt::format("{} {}\n", stack, periods);
    left_out += periods == 0 ? 1 : 0;
  }
  if (left_out > 0 && selection.quantity().is_time()) {
    result.notes.push_back(fmt::format(
        "counts are whole periods of 1/{} s, which leaves out {} with less time than that{}; pprof keeps exact times",
        selection.profile().info.rate_hz, counted(left_out, "stack"),
        rounds_alone ? "" : ", and adds the time to neighbouring lines"));
  }
  return result;
}

}  // namespace prof
