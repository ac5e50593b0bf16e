#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/query/hotspots.h"

namespace prof {

// Each event's counts for the rows of a hotspots table, under the same filter.
class EventColumns {
 public:
  EventColumns(const Selection& selection, GroupKeys keys);

  const std::vector<MetricId>& events() const { return events_; }
  // `column` counts among those events.
  const Times& counts(const Hotspot& row, std::size_t column) const;
  const Cost& total(std::size_t column) const { return totals_[column]; }
  bool has_any(const Hotspot& row) const { return rows_.contains({row.code, row.task}); }
  // A function can take many page faults and still be too quick for a sample of time. This appends a row for each such.
  void add_missing_rows(std::vector<Hotspot>& rows) const;

  bool has_cycles_and_instructions() const { return cycles_ && instructions_; }
  // Of the row's Self plus External. Nothing unless it has this many samples of both, which leaves a standard error of
  // up to 14%.
  static constexpr std::uint64_t least_samples_for_ipc = 100;
  std::optional<double> instructions_per_cycle(const Hotspot& row) const;

 private:
  std::vector<MetricId> events_;
  std::optional<std::size_t> cycles_;
  std::optional<std::size_t> instructions_;
  std::vector<Cost> totals_;
  std::map<std::pair<CodeGroup, TaskGroup>, std::vector<Times>> rows_;
};

}  // namespace prof
