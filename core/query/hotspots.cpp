#include "core/query/hotspots.h"

#include <algorithm>
#include <map>

namespace prof {

std::vector<Hotspot> hotspots(const Selection& selection, GroupKeys keys) {
  const Grouping grouping(selection, keys);
  std::map<TaskGroupId, std::vector<const StackTotal*>> stack_totals_by_task;
  for (const StackTotal& stack_total : selection.stack_totals())
    stack_totals_by_task[grouping.group_of(stack_total.thread)].push_back(&stack_total);

  struct Slot {
    std::size_t row = 0;  // counted from 1, and stale if it is from an earlier task
    const StackTotal* counted = nullptr;
  };
  Table<CodeGroupId, Slot> slots(grouping.code_groups());
  std::vector<Hotspot> rows;
  Path path;
  for (const auto& [task, stack_totals] : stack_totals_by_task) {
    const std::size_t earlier_rows = rows.size();
    for (const StackTotal* stack_total : stack_totals) {
      selection.expand(*stack_total, Recursion::WithoutKnownCalls, path);
      for (const Step& step : path.steps) {
        const CodeGroupId group = grouping.group_of(step.place);
        Slot& slot = slots[group];
        if (slot.row <= earlier_rows) {
          rows.push_back({grouping[group], grouping[task]});
          slot.row = rows.size();
        }
        Times& times = rows[slot.row - 1].times;
        if (std::exchange(slot.counted, stack_total) != stack_total) times.total += stack_total->cost;
        if (&step == &path.steps.back()) (path.is_external ? times.external : times.self) += stack_total->cost;
      }
    }
  }
  const auto rank = [](const Hotspot& row) {
    return std::tuple(-row.times.own().with_waiting(), -row.times.total.with_waiting(), std::tie(row.task, row.code));
  };
  std::sort(rows.begin(), rows.end(),
            [&](const Hotspot& left, const Hotspot& right) { return rank(left) < rank(right); });
  return rows;
}

void add_unsampled_functions(const Selection& selection, std::vector<Hotspot>& rows) {
  const Functions& functions = selection.functions();
  Table<FunctionId, bool> has_row(functions.size());
  for (const Hotspot& row : rows) {
    if (row.code.function) has_row[*row.code.function] = true;
  }
  const auto sampled = static_cast<std::ptrdiff_t>(rows.size());
  for (const FunctionId id : functions.ids()) {
    const Function& function = functions[id];
    if (has_row[id] || !function.symbol || function.symbol->is_label || function.is_inlined) continue;
    if (selection.shows(id)) rows.push_back({{id, function.module}});
  }
  std::stable_sort(rows.begin() + sampled, rows.end(), [&](const Hotspot& left, const Hotspot& right) {
    return std::tie(left.code.module, functions[*left.code.function].name) <
           std::tie(right.code.module, functions[*right.code.function].name);
  });
}

Table<FunctionId, Times> times_by_function(const Selection& selection) {
  Table<FunctionId, Times> times(selection.functions().size());
  for (const Hotspot& row : hotspots(selection)) times[*row.code.function] = row.times;
  return times;
}

}  // namespace prof
