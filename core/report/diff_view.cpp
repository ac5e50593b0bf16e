#include "core/report/diff_view.h"

#include <algorithm>
#include <cmath>

#include "core/report/diff_wording.h"

namespace prof {
namespace {

std::string text_of(const DiffWording& wording, const ViewOptions& options) {
  DiffTable content = wording.table(options.limit, options.style.full_names);
  TextTable table(std::move(content.columns));
  for (DiffTable::Row& row : content.rows) table.add(std::move(row.cells), row.tone);
  if (!content.omission.empty()) table.add_line(content.omission);
  table.add_line("");
  table.add_line(content.key);
  return paragraph(wording.headline(), options.style, Tone::Bold) + paragraph(wording.basis(), options.style) + '\n' +
         table.render(options.style);
}

void append(Record& record, const Record& more) { record.insert(record.end(), more.begin(), more.end()); }

Value number_or_null(std::optional<double> number) {
  return number && std::isfinite(*number) ? Value(*number) : Value();
}

// A diff of events has their fields in place of those of seconds.
std::string_view name_in(const Diff& diff, std::string_view seconds_field, std::string_view events_field) {
  return diff.quantity.is_time() ? seconds_field : events_field;
}

Record change_fields(const Diff& diff, const Change& change) {
  return {{name_in(diff, "before_seconds", "before_events"), change.before},
          {name_in(diff, "after_seconds", "after_events"), change.after},
          {name_in(diff, "change_seconds", "change_events"), change.difference()},
          {"change_percent", number_or_null(change.percent())},
          {"significant", change.is_significant}};
}

Record interval_fields(const Change& change) {
  const auto percent = [&](double RatioInterval::* bound) {
    return change.interval ? number_or_null(100 * (*change.interval.*bound - 1)) : Value();
  };
  return {{"change_low_percent", percent(&RatioInterval::low)}, {"change_high_percent", percent(&RatioInterval::high)}};
}

Field noise_field(const Diff& diff) { return {"noise", std::string(diff.has_several_runs() ? "runs" : "sampling")}; }

// Scripts may take CSV's columns by position, so those of several runs, the total's included, all come last.
Record row_of(const Diff& diff, const FunctionChange& row, Format format) {
  Record record{{"function", row.function},
                {"module", row.module},
                {"file", text_or_null(row.file)},
                {"status", std::string(status_of(row))}};
  append(record, change_fields(diff, row.own));
  Record total = change_fields(diff, row.total);
  if (format == Format::Json) append(total, interval_fields(row.total));
  append(record, {{"total", std::move(total)},
                  {"calls_before", count_or_null(row.calls[0])},
                  {"calls_after", count_or_null(row.calls[1])},
                  {"calls_complete", row.calls[0] || row.calls[1] ? Value(row.are_calls_complete) : Value()}});
  append(record, interval_fields(row.own));
  append(record, {{"sampled_runs_before", count_value(row.sampled_runs[0])},
                  {"sampled_runs_after", count_value(row.sampled_runs[1])}});
  if (format == Format::Csv) append(record, {{"total", interval_fields(row.total)}, noise_field(diff)});
  return record;
}

double mean_work(const DiffSide& side) {
  double sum = 0;
  for (const RunTime& run : side.runs) sum += run.work;
  return sum / static_cast<double>(side.runs.size());
}

std::vector<Record> runs_of(const Diff& diff, const DiffSide& side) {
  std::vector<Record> records;
  records.reserve(side.runs.size());
  for (const RunTime& run : side.runs) {
    records.push_back({{"file", run.name},
                       {"work", run.work},
                       {name_in(diff, "seconds", "events"), run.amount},
                       {"samples", count_value(run.samples)}});
  }
  return records;
}

}  // namespace

std::string diff_view(const Diff& diff, const std::string& subject, const std::string& unit,
                      const ViewOptions& options) {
  if (options.format == Format::Text) return text_of(DiffWording(diff, subject, unit), options);

  std::vector<Record> rows(std::min(diff.functions.size(), options.limit.value_or(diff.functions.size())));
  for (std::size_t index = 0; index < rows.size(); ++index)
    rows[index] = row_of(diff, diff.functions[index], options.format);
  if (options.format == Format::Csv) return to_csv(rows);

  const auto& [before, after] = diff.sides;
  Record document{{"work_before", mean_work(before)}, {"work_after", mean_work(after)}};
  if (!diff.quantity.is_time()) document.push_back({"event", diff.quantity.event});
  append(document, change_fields(diff, diff.selection));
  append(document, interval_fields(diff.selection));
  append(document,
         {{"confidence", diff.has_several_runs() ? Value(selection_confidence) : Value()},
          noise_field(diff),
          {name_in(diff, "before_deviation_seconds", "before_deviation_events"), number_or_null(before.deviation)},
          {name_in(diff, "after_deviation_seconds", "after_deviation_events"), number_or_null(after.deviation)},
          {"before_runs", runs_of(diff, before)},
          {"after_runs", runs_of(diff, after)},
          {"omitted_rows", count_value(diff.functions.size() - rows.size())}});
  document.push_back({"rows", std::move(rows)});
  return to_json(document);
}

}  // namespace prof
