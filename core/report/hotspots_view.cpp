#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "core/base/error.h"
#include "core/query/event_columns.h"
#include "core/query/external_time.h"
#include "core/query/hotspots.h"
#include "core/report/labels.h"
#include "core/report/row_order.h"
#include "core/report/view.h"

namespace prof {
namespace {

using Kind = TextTable::Kind;

// Counts are of whole functions.
std::optional<FunctionId> counted_function(const Hotspot& row, const GroupKeys& keys) {
  return keys.has_task() || keys.file || keys.line ? std::nullopt : row.code.function;
}

void sort_hotspots(const Selection& selection, const ViewOptions& options, std::vector<Hotspot>& rows) {
  const MeasuredCalls& measured = selection.calls();
  if (options.sort == SortKey::Calls) {
    if (selection.profile().calls.functions.empty())
      throw Error("the recording has no call counts to sort by",
                  how_to_get_counts(selection.profile(), "record with --count-calls MODULE"));
    if (!options.keys.function || !counted_function({{FunctionId{}}}, options.keys))
      throw Error("--sort calls needs one row for each function", "leave out --group-by", ErrorKind::Usage);
    // The most called need not have a sample.
    std::set<std::optional<FunctionId>> listed;
    for (const Hotspot& row : rows) listed.insert(row.code.function);
    for (const auto& [id, probed] : measured.functions()) {
      if (measured.calls(id) > 0 && !listed.contains(id)) rows.push_back({{id, selection.functions()[id].module}});
    }
  }
  const Labels labels(selection, options.style.full_names);
  sort_rows(
      rows, *options.sort, [](const Hotspot& row) { return row.times; },
      [&](const Hotspot& row) { return measured.calls(*row.code.function); },
      [&](const Hotspot& row) { return labels.task(row.task) + ' ' + labels.code(row.code, options.keys); });
}

// One line, or none if that is under 1% of the time.
void add_kernel_kinds(TextTable& table, const Selection& selection) {
  constexpr std::size_t most_kinds = 5;
  const Quantity& quantity = selection.quantity();
  const std::vector<std::pair<FunctionId, std::int64_t>> kinds = external_kernel_time(selection);
  std::int64_t all = 0;
  std::int64_t rest = 0;
  std::vector<std::string> parts;
  for (const auto& [kind, value] : kinds) {
    all += value;
    if (parts.size() == most_kinds || share(value, kinds.front().second) < 0.02) {
      rest += value;
    } else {
      parts.push_back(fmt::format("{} {}", quantity.text(value), selection.functions()[kind].name));
    }
  }
  if (rest > 0) parts.push_back(quantity.text(rest) + " of other kinds");
  if (share(all, selection.total().value) < 0.01) return;
  table.add_line(fmt::format("External includes {}", fmt::join(parts, ", ")));
}

struct Column {
  bool is_shown;
  TextTable::Column column;
  std::function<std::string(const Hotspot&)> cell;
};

std::vector<Column> event_columns(const Selection& selection, const EventColumns& events) {
  std::vector<Column> columns;
  for (std::size_t index = 0; index < events.events().size(); ++index) {
    const Quantity event{selection.profile().metrics[events.events()[index]].name};
    columns.push_back({selection.quantity().is_time(), {event.event}, [&events, event, index](const Hotspot& row) {
                         return amount_cell(event, events.counts(row, index).own().value);
                       }});
  }
  columns.push_back({events.has_cycles_and_instructions(), {"IPC"}, [&events](const Hotspot& row) {
                       const std::optional<double> ratio = events.instructions_per_cycle(row);
                       return ratio ? fmt::format("{:.2f}", *ratio) : "";
                     }});
  return columns;
}

void add_event_key(TextTable& table, const Selection& selection, const EventColumns& events) {
  if (!events.events().empty() && selection.quantity().is_time()) {
    table.add_line(fmt::format("An event's column is {}; --event NAME shows its Total too, and its callers.",
                               selection.hides_frames() ? "Self plus External" : "Self"));
  }
  if (events.has_cycles_and_instructions()) {
    table.add_line(fmt::format("IPC is instructions per cycle, where a row has at least {} samples of each.",
                               EventColumns::least_samples_for_ipc));
  }
}

void add_event_fields(Record& record, const Selection& selection, const EventColumns& events, const Hotspot& row) {
  Record by_event;
  for (std::size_t index = 0; index < events.events().size(); ++index) {
    const Times& counts = events.counts(row, index);
    by_event.push_back(
        {selection.profile().metrics[events.events()[index]].name,
         Record{{"self", counts.self.value}, {"external", counts.external.value}, {"total", counts.total.value}}});
  }
  if (!by_event.empty()) record.push_back({"by_event", std::move(by_event)});
  if (const std::optional<double> ratio = events.instructions_per_cycle(row); events.has_cycles_and_instructions())
    record.push_back({"ipc", ratio ? Value(*ratio) : Value()});
}

EventsShown events_shown(const Selection& selection) {
  return selection.quantity().is_time() ? EventsShown::All : EventsShown::Chosen;
}

std::string text_of(const Selection& selection, const ViewOptions& options, const std::vector<Hotspot>& rows,
                    std::size_t shown, const EventColumns& events) {
  const GroupKeys& keys = options.keys;
  const Labels labels(selection, options.style.full_names);
  const MeasuredCalls& measured = selection.calls();
  const Cost& whole = selection.total();
  const Quantity& quantity = selection.quantity();

  const bool has_name = keys.function || keys.file || keys.line;
  // With every column of times, a narrow terminal would have no room for the names.
  constexpr std::size_t width_for_percentages = 100;
  const bool is_crowded =
      selection.has_waiting() && options.style.width.value_or(width_for_percentages) < width_for_percentages;
  const auto part_cell = [&](const Cost& cost) {
    return is_crowded ? amount_cell(quantity, cost.value) : share_cell(quantity, cost.value, whole.value);
  };
  const auto calls_cell = [&](const Hotspot& row) {
    const std::optional<FunctionId> function = counted_function(row, keys);
    return function ? measured.calls_text(*function) : "";
  };
  std::vector<Column> columns{
      {options.shows_samples, {"Samples"}, [](const Hotspot& row) { return std::to_string(row.times.own().samples); }},
      {keys.has_code(), {"Self"}, [&](const Hotspot& row) { return part_cell(row.times.self); }},
      {keys.has_code() && selection.hides_frames(),
       {"External"},
       [&](const Hotspot& row) { return part_cell(row.times.external); }},
      {true, {"Total"}, [&](const Hotspot& row) { return share_cell(quantity, row.times.total.value, whole.value); }},
      {selection.has_waiting() && keys.has_code(),
       {"Self wait"},
       [](const Hotspot& row) { return seconds_cell(row.times.own().waiting_beside); }},
      {selection.has_waiting(),
       {"Total wait"},
       [](const Hotspot& row) { return seconds_cell(row.times.total.waiting_beside); }},
      {!measured.functions().empty() && counted_function(rows.front(), keys), {"Calls"}, calls_cell},
      {keys.has_task(), {"Process", Kind::Name}, [&](const Hotspot& row) { return labels.process(*row.task.process); }},
      {keys.thread, {"Thread", Kind::Name}, [&](const Hotspot& row) { return labels.thread(*row.task.thread); }},
      {keys.module || (keys.function && !labels.has_sole_module()),
       {"Module", Kind::Name},
       [&](const Hotspot& row) { return labels.module(row.code.module); }},
      {has_name,
       {keys.function ? "Function"
        : keys.line   ? "Line"
                      : "File",
        Kind::Name},
       [&](const Hotspot& row) { return labels.code(row.code, keys); }}};
  const std::vector<Column> of_events = event_columns(selection, events);
  const auto first_name =
      std::ranges::find(columns, Kind::Name, [](const Column& column) { return column.column.kind; });
  columns.insert(first_name, of_events.begin(), of_events.end());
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
    const bool is_unsampled = row.times.total.with_waiting() == 0 && !(quantity.is_time() && events.has_any(row));
    if (is_unsampled && !std::exchange(has_unsampled, true) && !options.sort) {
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
    table.add_line(fmt::format("--limit left out {}, with {} ({:.1f}%) of their own",
                               counted(rows.size() - shown, "more row"), quantity.text(left_out.value),
                               100 * share(left_out.value, whole.value)));
  }
  if (has_unsampled && options.sort) table.add_line("A function that has no samples may still have been called.");
  if (selection.hides_frames()) add_kernel_kinds(table, selection);
  add_event_key(table, selection, events);
  if (!measured.why_blank().empty()) table.add_line("note: " + measured.why_blank());
  return heading(selection, options.style, events_shown(selection)) + table.render(options.style);
}

}  // namespace

std::string hotspots_view(const Selection& selection, const ViewOptions& options) {
  std::vector<Hotspot> rows = hotspots(selection, options.keys);
  const EventColumns events(selection, options.keys);
  if (selection.quantity().is_time()) events.add_missing_rows(rows);
  if (options.all_functions) add_unsampled_functions(selection, rows);
  if (options.sort) sort_hotspots(selection, options, rows);
  const std::size_t shown = std::min(rows.size(), options.limit.value_or(rows.size()));
  if (options.format == Format::Text) {
    return rows.empty() ? heading(selection, options.style, events_shown(selection))
                        : text_of(selection, options, rows, shown, events);
  }

  const MeasuredCalls& measured = selection.calls();
  std::vector<Record> records(shown);
  for (std::size_t index = 0; index < shown; ++index) {
    const Hotspot& row = rows[index];
    add_task_fields(records[index], selection, row.task);
    add_code_fields(records[index], selection, row.code, options.keys);
    add_time_fields(records[index], selection, row.times);
    add_call_fields(records[index], measured, counted_function(row, options.keys), options.format);
    add_event_fields(records[index], selection, events, row);
  }
  return data_of(selection, options.format, records, rows.size() - shown);
}

}  // namespace prof
