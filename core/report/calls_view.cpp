#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/base/error.h"
#include "core/query/hotspots.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

struct Row {
  FunctionId function{};
  std::optional<std::uint64_t> calls;
  std::string not_counted;  // why
};

std::vector<Row> rows_of(const Selection& selection, const MeasuredCalls& measured,
                         const Table<FunctionId, Times>& times) {
  const Functions& functions = selection.functions();
  std::vector<Row> rows;
  Table<ModuleId, bool> is_probed(selection.profile().modules.size());
  for (const auto& [id, function] : measured.functions()) {
    rows.push_back({id, measured.calls(id), function->skip_reason});
    is_probed[*functions[id].module] = true;
  }
  for (const FunctionId id : functions.ids()) {
    if (functions[id].is_inlined && times[id].total.samples > 0 && is_probed[*functions[id].module])
      rows.push_back({id, {}, "an inlined copy has no entry"});
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [&](const Row& row) { return std::pair(row.calls, times[row.function].total.value); });
  return rows;
}

std::string microseconds(double value) { return fmt::format("{:.{}f}", value, value < 10 ? 3 : value < 1000 ? 1 : 0); }

std::string coverage(const CallCounts& counts) {
  std::vector<std::string> intervals;
  intervals.reserve(counts.intervals.size());
  for (const CallCounts::Interval& interval : counts.intervals)
    intervals.push_back(fmt::format("{:.3f} to {:.3f} s", to_seconds(interval.from), to_seconds(interval.to)));
  return fmt::format(
      "Calls were counted from {}{}.", fmt::join(intervals, ", "),
      counts.is_from_first_call ? ", from the module's first call on" : "; calls at other times are not included");
}

// A bar for each doubling of time, from where the probes' own noise ends.
void add_histogram(TextTable& table, const std::string& name, const Latency& latency, std::uint64_t bias_ns) {
  std::map<std::uint64_t, std::uint64_t> bars;
  std::uint64_t most = 1;
  constexpr std::uint64_t first_bar_ns = 512;
  for (const auto& [low, calls] : latency.buckets)
    most = std::max(most, bars[low < bias_ns + first_bar_ns ? 0 : std::bit_floor(low - bias_ns)] += calls);
  table.add_line(name, Tone::Bold);
  for (const auto& [low, calls] : bars) {
    const auto width = static_cast<std::size_t>(40.0 * static_cast<double>(calls) / static_cast<double>(most));
    table.add({microseconds(static_cast<double>(low) / 1000),
               microseconds(static_cast<double>(std::max(2 * low, first_bar_ns)) / 1000), std::to_string(calls),
               std::string(width, '#')});
  }
}

std::string text_of(const Selection& selection, const ViewOptions& options, const MeasuredCalls& measured,
                    const std::vector<Row>& rows, std::size_t left_out, const Table<FunctionId, Times>& times) {
  const CallCounts& counts = selection.profile().calls;
  const Labels labels(selection, options.style.full_names);
  const bool is_timed = std::ranges::any_of(
      counts.functions, [](const ProbedFunction& function) { return function.latency.has_value(); });
  std::vector<TextTable::Column> columns{{"Calls"}, {"Self"}, {"Total"}, {"Total us/call"}};
  if (is_timed) columns.insert(columns.end(), {{"Mean us"}, {"Median"}, {"99%"}, {"Max"}});
  columns.push_back({"Function", TextTable::Kind::Name});
  TextTable table(columns);
  TextTable histograms({{"From us"}, {"To us"}, {"Calls"}, {"", TextTable::Kind::Text}});
  constexpr std::size_t most_histograms = 3;
  std::size_t histograms_left = most_histograms;
  std::uint64_t all_calls = 0;
  for (const Row& row : rows) {
    const Times& time = times[row.function];
    all_calls += row.calls.value_or(0);
    std::vector<std::string> cells{row.calls ? std::to_string(*row.calls) : "", seconds_cell(time.self.duration()),
                                   seconds_cell(time.total.duration()),
                                   row.calls > 0 && time.total.samples > 0
                                       ? microseconds(1e6 * time.total.seconds() / static_cast<double>(*row.calls))
                                       : ""};
    if (const std::optional<LatencySummary> latency = measured.latency(row.function)) {
      for (const double value : {latency->mean, latency->p50, latency->p99, latency->max})
        cells.push_back(microseconds(value));
      if (histograms_left > 0) {
        --histograms_left;
        add_histogram(histograms, labels.function(row.function), *measured.functions().at(row.function)->latency,
                      counts.bias_ns);
      }
    }
    cells.resize(columns.size());
    cells.back() = labels.function(row.function) + (row.calls ? "" : " (not counted: " + row.not_counted + ")");
    table.add(std::move(cells), row.calls > 0 ? Tone::Plain : Tone::Dim);
  }
  if (left_out > 0) table.add_line("--limit left out " + counted(left_out, "more function"));
  table.add_line("");
  table.add_line(coverage(counts));
  if (counts.cost_ns > 0) {
    table.add_line(fmt::format(
        "Probes cost about {} us a call, {:.3f} s for these; their samples are under [probes], not in these times.{}",
        microseconds(static_cast<double>(counts.cost_ns) / 1000), static_cast<double>(counts.cost_ns * all_calls) / 1e9,
        is_timed ? fmt::format(" {} us was subtracted from each latency.",
                               microseconds(static_cast<double>(counts.bias_ns) / 1000))
                 : ""));
  }
  if (!measured.why_blank().empty()) table.add_line("note: " + measured.why_blank());
  const std::string latencies =
      histograms_left < most_histograms
          ? "\nLatency of the most called; --function chooses others\n" + histograms.render(options.style)
          : "";
  return heading(selection, options.style) + table.render(options.style) + latencies;
}

}  // namespace

std::string calls_view(const Selection& selection, const ViewOptions& options) {
  if (selection.profile().calls.functions.empty())
    throw Error("the recording has no call counts", "record with --count-calls MODULE");
  const MeasuredCalls measured(selection);
  const Table<FunctionId, Times> times = times_by_function(selection);
  std::vector<Row> rows = rows_of(selection, measured, times);
  const std::size_t left_out = rows.size() - std::min(rows.size(), options.limit.value_or(rows.size()));
  rows.resize(rows.size() - left_out);
  if (options.format == Format::Text) return text_of(selection, options, measured, rows, left_out, times);

  std::vector<Record> records;
  for (const Row& row : rows) {
    Record& record = records.emplace_back();
    add_code_fields(record, selection, {row.function, selection.functions()[row.function].module}, by_function);
    add_time_fields(record, selection, times[row.function]);
    add_call_fields(record, measured, row.function, options.format);
    record.push_back({"not_counted", text_or_null(row.not_counted)});
  }
  const CallCounts& counts = selection.profile().calls;
  std::vector<Record> intervals;
  intervals.reserve(counts.intervals.size());
  for (const CallCounts::Interval& interval : counts.intervals)
    intervals.push_back({{"from", to_seconds(interval.from)}, {"to", to_seconds(interval.to)}});
  return data_of(selection, options.format, std::move(records), left_out,
                 {{"counted_intervals", std::move(intervals)},
                  {"counted_from_first_call", counts.is_from_first_call},
                  {"probe_cost_us", static_cast<double>(counts.cost_ns) / 1000}});
}

}  // namespace prof
