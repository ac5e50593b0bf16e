#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/query/hotspots.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

using Kind = TextTable::Kind;

// Counts are of whole functions.
std::optional<FunctionId> counted_function(const Hotspot& row, const GroupKeys& keys) {
  return keys.has_task() || keys.file || keys.line ? std::nullopt : row.code.function;
}

std::string text_of(const Selection& selection, const ViewOptions& options, const std::vector<Hotspot>& rows,
                    std::size_t shown) {
  const GroupKeys& keys = options.keys;
  const Labels labels(selection, options.style.full_names);
  const MeasuredCalls& measured = selection.calls();
  const Cost& whole = selection.total();

  struct Column {
    bool is_shown;
    TextTable::Column column;
    std::function<std::string(const Hotspot&)> cell;
  };
  const bool has_name = keys.function || keys.file || keys.line;
  const auto calls_cell = [&](const Hotspot& row) {
    const std::optional<FunctionId> function = counted_function(row, keys);
    return function ? measured.calls_text(*function) : "";
  };
  std::vector<Column> columns{
      {keys.has_code(),
       {"Self"},
       [&](const Hotspot& row) { return time_cell(row.times.self.duration(), whole.duration()); }},
      {keys.has_code() && selection.hides_frames(),
       {"External"},
       [&](const Hotspot& row) { return time_cell(row.times.external.duration(), whole.duration()); }},
      {true, {"Total"}, [&](const Hotspot& row) { return time_cell(row.times.total.duration(), whole.duration()); }},
      {selection.has_waiting() && keys.has_code(),
       {"Self wait"},
       [](const Hotspot& row) { return seconds_cell(row.times.own().waiting_beside); }},
      {selection.has_waiting(),
       {"Total wait"},
       [](const Hotspot& row) { return seconds_cell(row.times.total.waiting_beside); }},
      {!measured.functions().empty() && counted_function(rows.front(), keys), {"Calls"}, calls_cell},
      {keys.has_task(), {"Process", Kind::Name}, [&](const Hotspot& row) { return labels.process(*row.task.process); }},
      {keys.thread, {"Thread", Kind::Name}, [&](const Hotspot& row) { return labels.thread(*row.task.thread); }},
      {keys.function || keys.module,
       {"Module", Kind::Name},
       [&](const Hotspot& row) { return labels.module(row.code.module); }},
      {has_name,
       {keys.function ? "Function"
        : keys.line   ? "Line"
                      : "File",
        Kind::Name},
       [&](const Hotspot& row) { return labels.code(row.code, keys); }}};
  std::erase_if(columns, [](const Column& column) { return !column.is_shown; });

  std::vector<TextTable::Column> titles(columns.size());
  std::ranges::transform(columns, titles.begin(), &Column::column);
  TextTable table(std::move(titles));
  Cost left_out;
  bool has_unsampled = false;
  for (const Hotspot& row : rows) {
    if (&row >= rows.data() + shown) {
      left_out += row.times.own();
      continue;
    }
    const bool is_unsampled = row.times.total.with_waiting() == 0;
    if (is_unsampled && !std::exchange(has_unsampled, true)) {
      table.add_line("These have no samples, which does not mean that they were never called:");
    }
    std::vector<std::string> cells(columns.size());
    std::ranges::transform(columns, cells.begin(), [&](const Column& column) { return column.cell(row); });
    const double own_share = share(row.times.own().value, whole.value);
    table.add(std::move(cells), own_share >= 0.1                      ? Tone::Hot
                                : row.times.own().with_waiting() == 0 ? Tone::Dim
                                                                      : Tone::Plain);
  }
  if (shown < rows.size()) {
    table.add_line(fmt::format("--limit left out {}, with {:.3f} s ({:.1f}%) of their own",
                               counted(rows.size() - shown, "more row"), left_out.seconds(),
                               100 * share(left_out.value, whole.value)));
  }
  if (!measured.why_blank().empty()) table.add_line("note: " + measured.why_blank());
  return heading(selection, options.style) + table.render(options.style);
}

}  // namespace

std::string hotspots_view(const Selection& selection, const ViewOptions& options) {
  std::vector<Hotspot> rows = hotspots(selection, options.keys);
  if (options.all_functions) add_unsampled_functions(selection, rows);
  const std::size_t shown = std::min(rows.size(), options.limit.value_or(rows.size()));
  if (options.format == Format::Text) {
    return rows.empty() ? heading(selection, options.style) : text_of(selection, options, rows, shown);
  }

  const MeasuredCalls& measured = selection.calls();
  std::vector<Record> records(shown);
  for (std::size_t index = 0; index < shown; ++index) {
    const Hotspot& row = rows[index];
    add_task_fields(records[index], selection, row.task);
    add_code_fields(records[index], selection, row.code, options.keys);
    add_time_fields(records[index], selection, row.times);
    add_call_fields(records[index], measured, counted_function(row, options.keys), options.format);
  }
  return data_of(selection, options.format, records, rows.size() - shown);
}

}  // namespace prof
