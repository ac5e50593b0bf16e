#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text/printable.h"
#include "core/export/formats.h"

namespace prof {

Export to_folded(const Selection& selection) {
  Table<FunctionId, std::string> names;
  for (const FunctionId id : selection.functions().ids()) {
    std::ranges::replace(names[names.add(printable(selection.functions()[id].name))], ';', ':');
  }
  std::map<std::string, Nanoseconds> stacks;
  std::string line;
  selection.for_each_path(Recursion::Whole, [&](const StackTotal& stack_total, const Path& path) {
    line = path.is_truncated ? "[truncated];" : "";
    for (const auto* steps : {&path.steps, &path.callees}) {
      for (const Step& step : *steps) line.append(names[step.function]) += ';';
    }
    line.pop_back();
    stacks[line] += stack_total.cost.duration();
  });

  Export result;
  const Nanoseconds period = selection.profile().info.period();
  std::size_t too_small = 0;
  for (const auto& [stack, time] : stacks) {
    const std::uint64_t periods = PeriodCounter(period).count(time);
    if (periods > 0) result.bytes += fmt::format("{} {}\n", stack, periods);
    too_small += periods == 0 ? 1 : 0;
  }
  if (too_small > 0)
    result.notes.push_back(fmt::format("{} stacks of under half a sampling period are left out", too_small));
  return result;
}

}  // namespace prof
