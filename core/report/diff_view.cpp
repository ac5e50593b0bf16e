#include "core/report/diff_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"

namespace prof {
namespace {

std::string percent_cell(const Change& change) {
  if (!change.percent()) return change.after > 0 ? "new" : "";
  return fmt::format("{:+.1f}%", *change.percent());
}

const char* status_of(const FunctionChange& function) {
  return function.was_sampled == function.is_sampled ? "both" : function.is_sampled ? "new" : "gone";
}

// Two rows of one module and name are static functions of different files.
std::vector<std::string> labels_of(const std::vector<FunctionChange>& rows, bool full_names) {
  std::vector<std::string_view> names;
  std::map<std::pair<std::string_view, std::string_view>, int> uses;
  for (const FunctionChange& row : rows) ++uses[{row.module, names.emplace_back(row.function)}];
  std::vector<std::string> labels =
      full_names ? std::vector<std::string>(names.begin(), names.end()) : distinct_short_names(names);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const FunctionChange& row = rows[index];
    if (uses[{row.module, row.function}] > 1 && !row.file.empty())
      labels[index] += fmt::format(" ({})", file_name_of(row.file));
  }
  return labels;
}

std::string text_of(const Diff& diff, const std::string& subject, const std::string& unit, const ViewOptions& options,
                    std::size_t shown) {
  const double largest = std::max(diff.selection.before, diff.selection.after);
  const auto [scale, symbol] = unit.empty() || largest >= 1 ? std::pair(1.0, "s")
                               : largest >= 1e-3            ? std::pair(1e3, "ms")
                               : largest >= 1e-6            ? std::pair(1e6, "us")
                                                            : std::pair(1e9, "ns");
  const Change& all = diff.selection;
  const char* verdict = !all.is_significant      ? "within sampling noise"
                        : all.after > all.before ? "significantly slower"
                                                 : "significantly faster";
  const auto tone_of = [](const Change& change) {
    return !change.is_significant ? Tone::Plain : change.after > change.before ? Tone::Hot : Tone::Good;
  };
  std::string text = paragraph(fmt::format("{0}: {1:.3f} {5} before, {2:.3f} {5} after{6}: {3:+.3f} {5} ({4}), {7}",
                                           subject, all.before * scale, all.after * scale, all.seconds() * scale,
                                           percent_cell(all), symbol, unit.empty() ? "" : " for each " + unit, verdict),
                               options.style, Tone::Bold) +
                     '\n';

  const bool has_calls = std::ranges::any_of(
      diff.functions, [](const FunctionChange& row) { return row.calls_before || row.calls_after; });
  std::vector<TextTable::Column> columns{{"Before"},
                                         {"After"},
                                         {"Change"},
                                         {"%"},
                                         {"", TextTable::Kind::Text},
                                         {"Total change"},
                                         {"", TextTable::Kind::Text}};
  if (has_calls) columns.push_back({"Calls"});
  columns.insert(columns.end(), {{"Module", TextTable::Kind::Name}, {"Function", TextTable::Kind::Name}});
  const std::vector<std::string> labels = labels_of(diff.functions, options.style.full_names);

  TextTable table(std::move(columns));
  for (std::size_t index = 0; index < shown; ++index) {
    const FunctionChange& row = diff.functions[index];
    std::vector<std::string> cells{fmt::format("{:.3f}", row.own.before * scale),
                                   fmt::format("{:.3f}", row.own.after * scale),
                                   fmt::format("{:+.3f}", row.own.seconds() * scale),
                                   percent_cell(row.own),
                                   row.own.is_significant ? "*" : "",
                                   fmt::format("{:+.3f}", row.total.seconds() * scale),
                                   row.total.is_significant ? "*" : ""};
    const auto calls = [&](std::optional<std::uint64_t> count) {
      return count ? std::to_string(*count) + (row.are_calls_complete ? "" : "+") : "?";
    };
    if (has_calls)
      cells.push_back(row.calls_before || row.calls_after ? calls(row.calls_before) + " > " + calls(row.calls_after)
                                                          : "");
    const std::string& name = labels[index];
    cells.insert(cells.end(),
                 {row.module, row.was_sampled == row.is_sampled ? name : fmt::format("{} [{}]", name, status_of(row))});
    table.add(std::move(cells), tone_of(row.own));
  }
  if (shown < diff.functions.size())
    table.add_line(fmt::format("--limit left out {}", counted(diff.functions.size() - shown, "more function")));
  table.add_line("");
  table.add_line(fmt::format(
      "Times are Self plus External, in {}. * is beyond sampling noise; noise between runs is not covered.", symbol));
  return text + table.render(options.style);
}

void add_change_fields(Record& record, const Change& change) {
  record.insert(record.end(), {{"before_seconds", change.before},
                               {"after_seconds", change.after},
                               {"change_seconds", change.seconds()},
                               {"change_percent", change.percent() ? Value(*change.percent()) : Value()},
                               {"significant", change.is_significant}});
}

}  // namespace

std::string diff_view(const Diff& diff, const std::string& subject, const std::string& unit,
                      const ViewOptions& options) {
  const std::size_t shown = std::min(diff.functions.size(), options.limit.value_or(diff.functions.size()));
  if (options.format == Format::Text) return text_of(diff, subject, unit, options, shown);

  std::vector<Record> rows;
  for (std::size_t index = 0; index < shown; ++index) {
    const FunctionChange& row = diff.functions[index];
    Record& record = rows.emplace_back(Record{{"function", row.function},
                                              {"module", row.module},
                                              {"file", text_or_null(row.file)},
                                              {"status", std::string(status_of(row))}});
    add_change_fields(record, row.own);
    Record total;
    add_change_fields(total, row.total);
    record.insert(record.end(),
                  {{"total", std::move(total)},
                   {"calls_before", count_or_null(row.calls_before)},
                   {"calls_after", count_or_null(row.calls_after)},
                   {"calls_complete", row.calls_before || row.calls_after ? Value(row.are_calls_complete) : Value()}});
  }
  if (options.format == Format::Csv) return to_csv(rows);
  Record document{{"work_before", diff.work_before}, {"work_after", diff.work_after}};
  add_change_fields(document, diff.selection);
  document.insert(document.end(),
                  {{"omitted_rows", count_value(diff.functions.size() - shown)}, {"rows", std::move(rows)}});
  return to_json(document);
}

}  // namespace prof
