#include "core/report/diff_wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "core/report/view.h"

namespace prof {
namespace {

std::string percent_cell(const Change& change) {
  if (!change.percent()) return change.after > 0 ? "new" : "";
  return fmt::format("{:+.1f}%", *change.percent());
}

std::string interval_cell(const Change& change) {
  if (!change.interval) return "";
  constexpr double huge_ratio = 100;  // a bound beyond this says no more than none does
  const auto [low, high] = *change.interval;
  const auto percent = [](double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); };
  if (high < huge_ratio * std::max(1.0, change.after / change.before)) return percent(low) + " to " + percent(high);
  return low > 1 / huge_ratio ? percent(low) + " or above" : "unbounded";
}

std::string calls_cell(const FunctionChange& row) {
  const auto text = [&](std::optional<std::uint64_t> count) {
    return count ? std::to_string(*count) + (row.are_calls_complete ? "" : "+") : "?";
  };
  return row.calls[0] || row.calls[1] ? text(row.calls[0]) + " > " + text(row.calls[1]) : "";
}

Tone tone_of(const Change& change) {
  return !change.is_significant ? Tone::Plain : change.after > change.before ? Tone::Hot : Tone::Good;
}

std::string runs_text(const DiffSide& side, double mean, const char* name) {
  std::string runs = fmt::format("{} {}", counted(side.runs.size(), "run"), name);
  if (!side.deviation || mean <= 0) return runs;
  return fmt::format("{} (standard deviation {:.1f}%)", runs, 100 * *side.deviation / mean);
}

}  // namespace

std::string diff_subject(const Sides& sides, const Filter& filter) {
  Filter others = filter;
  others.modules.clear();
  const std::string modules = filter.modules.empty() ? "All" : first_selection(sides[1]).module_names();
  return others.text().empty() ? modules : modules + " with " + others.text();
}

std::vector<std::string> labels_of(std::span<const MatchedFunction* const> functions, bool full_names) {
  std::vector<std::string_view> names;
  std::map<std::pair<std::string_view, std::string_view>, int> uses;
  for (const MatchedFunction* entry : functions) ++uses[{entry->module, names.emplace_back(entry->function)}];
  std::vector<std::string> labels =
      full_names ? std::vector<std::string>(names.begin(), names.end()) : distinct_short_names(names);
  // Two of one module and name are static functions of different files.
  for (std::size_t index = 0; index < functions.size(); ++index) {
    const MatchedFunction& entry = *functions[index];
    if (uses[{entry.module, entry.function}] > 1 && !entry.file.empty())
      labels[index] += fmt::format(" ({})", file_name_of(entry.file));
  }
  return labels;
}

const char* status_of(const FunctionChange& function) {
  const auto [before, after] = function.sampled_runs;
  return (before > 0) == (after > 0) ? "both" : after > 0 ? "new" : "gone";
}

DiffWording::DiffWording(const Diff& diff, std::string subject, std::string unit)
    : diff_(diff), subject_(std::move(subject)), unit_(std::move(unit)) {
  const double largest = std::max(diff.selection.before, diff.selection.after);
  std::tie(scale_, symbol_) = unit_.empty() || largest >= 1 ? std::pair(1.0, "s")
                              : largest >= 1e-3             ? std::pair(1e3, "ms")
                              : largest >= 1e-6             ? std::pair(1e6, "us")
                                                            : std::pair(1e9, "ns");
  if (!diff.quantity.is_time()) std::tie(scale_, symbol_) = std::pair(1.0, diff.quantity.event);
}

std::string DiffWording::figure(double amount) const {
  return decimals() == 0 ? grouped_digits(std::llround(amount)) : fmt::format("{:.{}f}", scaled(amount), decimals());
}

std::string DiffWording::headline() const {
  const char* kind = diff_.measure == Measure::Waiting ? ", waiting"
                     : diff_.measure == Measure::Both  ? ", running and waiting"
                                                       : "";
  return fmt::format("{}{}: {}", subject_, kind,
                     sentence(diff_.selection, fmt::format("{:.0f}% interval", 100 * selection_confidence)));
}

std::string DiffWording::sentence(const Change& change) const { return sentence(change, "interval"); }

std::string DiffWording::sentence(const Change& change, const std::string& interval_name) const {
  std::string percent = percent_cell(change);
  if (change.interval) percent += fmt::format("; {} {}", interval_name, interval_cell(change));
  const bool is_time = diff_.quantity.is_time();
  const std::string verdict = !change.is_significant      ? fmt::format("within {}", noise())
                              : !diff_.has_several_runs() ? fmt::format("beyond {}", noise())
                              : change.after > change.before
                                  ? (is_time ? "significantly slower" : "significantly more")
                                  : (is_time ? "significantly faster" : "significantly fewer");
  return fmt::format("{0} {3} before, {1}{7} after{4}: {2}{7}{5}, {6}", figure(change.before), figure(change.after),
                     signed_figure(change.difference()), symbol_, unit_.empty() ? "" : " for each " + unit_,
                     percent.empty() ? "" : " (" + percent + ')', verdict, is_time ? " " + symbol_ : "");
}

std::string DiffWording::basis() const {
  if (!diff_.has_several_runs()) {
    return "With one run a side, the noise between runs is unknown, and two runs of one build can differ by more than "
           "sampling noise. For a verdict, record each build about five times, and use: "
           "prof diff --before old*.data --after new*.data";
  }
  const auto& [before, after] = diff_.sides;
  std::string text = fmt::format("Means of {} and {}.", runs_text(before, diff_.selection.before, side_names[0]),
                                 runs_text(after, diff_.selection.after, side_names[1]));
  constexpr std::size_t enough_runs = 5;
  const std::size_t fewest = std::min(before.runs.size(), after.runs.size());
  if (fewest == 1) text += " The single run is taken to be as noisy as the others.";
  if (fewest < enough_runs && !diff_.selection.is_significant) text += " More runs would narrow the interval.";
  return text;
}

std::string DiffWording::key(bool has_calls) const {
  const std::string times =
      fmt::format("{} are Self plus External, in {}.", diff_.quantity.is_time() ? "Times" : "Counts", symbol_);
  if (!diff_.has_several_runs()) return times + " * is beyond sampling noise; noise between runs is not covered.";
  return fmt::format("{}{} * is beyond the noise between runs. It and the intervals allow for the number of rows.",
                     times, has_calls ? " Calls are for each run." : "");
}

DiffTable DiffWording::table(std::optional<std::size_t> limit, bool full_names) const {
  using Kind = TextTable::Kind;
  const std::vector<FunctionChange>& rows = diff_.functions;
  const bool has_intervals = diff_.has_several_runs();
  const bool has_calls =
      std::ranges::any_of(rows, [](const FunctionChange& row) { return row.calls[0] || row.calls[1]; });
  // A single module that the headline names needs no column.
  const bool has_modules =
      std::ranges::any_of(rows, [&](const FunctionChange& row) { return row.module != rows.front().module; }) ||
      (!rows.empty() && !subject_.starts_with(rows.front().module));

  DiffTable table{.columns = {{"Before"}, {"After"}, {"Change"}, {"%"}, {"", Kind::Text}}, .key = key(has_calls)};
  if (has_intervals) table.columns.push_back({"Interval"});
  table.columns.insert(table.columns.end(), {{"Total change"}, {"", Kind::Text}});
  if (has_calls) table.columns.push_back({"Calls"});
  if (has_modules) table.columns.push_back({"Module", Kind::Name});
  table.columns.push_back({"Function", Kind::Name});

  std::vector<const MatchedFunction*> functions(rows.size());
  std::ranges::transform(rows, functions.begin(), [](const FunctionChange& row) { return &row; });
  const std::vector<std::string> labels = labels_of(functions, full_names);
  const std::size_t shown = std::min(rows.size(), limit.value_or(rows.size()));
  for (std::size_t index = 0; index < shown; ++index) {
    const FunctionChange& row = rows[index];
    std::vector<std::string> cells{figure(row.own.before), figure(row.own.after), signed_figure(row.own.difference()),
                                   percent_cell(row.own), row.own.is_significant ? "*" : ""};
    if (has_intervals) cells.push_back(interval_cell(row.own));
    cells.insert(cells.end(), {signed_figure(row.total.difference()), row.total.is_significant ? "*" : ""});
    if (has_calls) cells.push_back(calls_cell(row));
    if (has_modules) cells.push_back(row.module);
    const std::string_view status = status_of(row);
    cells.push_back(status == "both" ? labels[index] : fmt::format("{} [{}]", labels[index], status));
    table.rows.push_back({std::move(cells), tone_of(row.own)});
  }
  if (shown < rows.size()) table.omission = "--limit left out " + counted(rows.size() - shown, "more function");
  return table;
}

}  // namespace prof
