#include "core/query/event_columns.h"

#include <algorithm>
#include <set>

#include "core/query/events.h"

namespace prof {

EventColumns::EventColumns(const Selection& selection, GroupKeys keys) : events_(event_ids(selection.profile())) {
  for (std::size_t column = 0; column < events_.size(); ++column) {
    const std::string& name = selection.profile().metrics[events_[column]].name;
    if (name == "cycles") cycles_ = column;
    if (name == "instructions") instructions_ = column;
    const Selection of_event(selection.profile(), selection.filter().with_event(name));
    totals_.push_back(of_event.total());
    for (const Hotspot& row : hotspots(of_event, keys))
      rows_.try_emplace({row.code, row.task}, events_.size()).first->second[column] = row.times;
  }
}

const Times& EventColumns::counts(const Hotspot& row, std::size_t column) const {
  static constexpr Times none;
  const auto found = rows_.find({row.code, row.task});
  return found == rows_.end() ? none : found->second[column];
}

void EventColumns::add_missing_rows(std::vector<Hotspot>& rows) const {
  if (rows_.empty()) return;
  std::set<std::pair<CodeGroup, TaskGroup>> listed;
  for (const Hotspot& row : rows) listed.emplace(row.code, row.task);
  for (const auto& [group, counts] : rows_) {
    if (!listed.contains(group)) rows.push_back({group.first, group.second});
  }
  // The rows with no time of their own come last, and those that have events of their own lead them.
  const auto largest_share = [&](const Hotspot& row) {
    double largest = 0;
    for (std::size_t column = 0; column < events_.size(); ++column)
      largest = std::max(largest, share(counts(row, column).own().value, totals_[column].value));
    return largest;
  };
  const auto first = std::ranges::find(rows, 0, [](const Hotspot& row) { return row.times.own().with_waiting(); });
  std::ranges::stable_sort(first, rows.end(), std::greater(), largest_share);
}

std::optional<double> EventColumns::instructions_per_cycle(const Hotspot& row) const {
  if (!has_cycles_and_instructions()) return std::nullopt;
  const Cost cycles = counts(row, *cycles_).own();
  const Cost instructions = counts(row, *instructions_).own();
  if (std::min(cycles.samples, instructions.samples) < least_samples_for_ipc) return std::nullopt;
  return share(instructions.value, cycles.value);
}

}  // namespace prof
