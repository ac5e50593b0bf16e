#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text/split.h"
#include "core/query/hotspots.h"
#include "core/query/per_call.h"
#include "core/report/labels.h"
#include "core/report/row_order.h"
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

void sort_as_asked(std::vector<Row>& rows, SortKey key, const Selection& selection, const ViewOptions& options,
                   const Table<FunctionId, Times>& times) {
  const Labels labels(selection, options.style.full_names);
  sort_rows(
      rows, key, [&](const Row& row) { return times[row.function]; }, [](const Row& row) { return row.calls; },
      [&](const Row& row) { return labels.function(row.function); });
}

std::string coverage(const CallCounts& counts) {
  // Those of different processes and modules overlap.
  std::vector<CallCounts::Interval> sorted = counts.intervals;
  std::ranges::sort(sorted, {}, &CallCounts::Interval::from);
  std::vector<CallCounts::Interval> joined;
  for (const CallCounts::Interval& interval : sorted) {
    if (joined.empty() || interval.from > joined.back().to) joined.push_back(interval);
    joined.back().to = std::max(joined.back().to, interval.to);
  }

  constexpr std::size_t most_intervals = 3;
  std::vector<std::string> intervals;
  for (const CallCounts::Interval& interval : joined) {
    if (intervals.size() < most_intervals)
      intervals.push_back(fmt::format("{:.3f} to {:.3f} s", to_seconds(interval.from), to_seconds(interval.to)));
  }
  const std::size_t more = joined.size() - intervals.size();
  return fmt::format("Calls were counted from {}{}.", fmt::join(intervals, ", "),
                     more > 0 ? " and in " + counted(more, "more interval") : "");
}

// What to know before reading the table.
std::string caveats_of(const CallCounts& counts, const MeasuredCalls& measured, const TextStyle& style) {
  std::string text = coverage(counts);
  if (!measured.doubt().empty()) {
    text += " A count with + may have missed calls.";
  } else if (!measured.functions().empty() && counts.is_from_first_call) {
    text += " That is from the module's first call on.";
  }
  std::uint64_t calls = 0;
  for (const auto& [id, function] : measured.functions()) calls += function->calls;
  if (counts.cost_ns > 0 && !measured.functions().empty()) {
    text += fmt::format(
        "\nProbes cost about {} us a call, {:.3f} s for these; their samples are under [probes], not in these times.",
        microseconds_cell(static_cast<double>(counts.cost_ns) / 1000),
        static_cast<double>(counts.cost_ns * calls) / 1e9);
  }
  if (counts.is_timed && !measured.functions().empty())
    text += fmt::format(" {} us was subtracted from each latency.",
                        microseconds_cell(static_cast<double>(counts.bias_ns) / 1000));
  if (!measured.why_blank().empty()) text += "\nnote: " + measured.why_blank();
  std::string lines;
  for (const std::string_view line : split(text, '\n')) lines += paragraph(line, style, Tone::Plain);
  return lines + '\n';
}

// Takes out the rows that have nothing to show, and gives a line for each kind.
std::vector<std::string> sum_up_idle_rows(std::vector<Row>& rows, const Selection& selection,
                                          const Table<FunctionId, Times>& times) {
  std::vector<std::string> lines;
  const auto sum_up = [&](std::string_view noun, std::string_view fact, const auto& is_of_kind) {
    if (const std::size_t count = std::erase_if(rows, is_of_kind))
      lines.push_back(fmt::format("{} {}; --all-functions lists them", counted(count, noun), fact));
  };
  const auto has_no_samples = [&](const Row& row) { return times[row.function].total.samples == 0; };
  sum_up("function", "with no counted call", [&](const Row& row) { return row.calls == 0 && has_no_samples(row); });
  sum_up("inlined function", "with samples but no entry to count at",
         [&](const Row& row) { return selection.functions()[row.function].is_inlined && !row.calls; });
  sum_up("function", "with no samples that could not be probed",
         [&](const Row& row) { return !row.calls && has_no_samples(row); });
  return lines;
}

// Nothing where the probes record no callers at all.
std::optional<std::uint64_t> calls_without_caller(const ProbedFunction& probed) {
  if (probed.callers.empty()) return std::nullopt;
  std::uint64_t rest = probed.calls;
  for (const auto& [caller, calls] : probed.callers) rest -= std::min(rest, calls);
  return rest;
}

std::string remark_on(const Row& row, const MeasuredCalls& measured, bool is_timed) {
  if (!row.calls) return " (not counted: " + row.not_counted + ")";
  if (row.calls == 0) return "";
  const ProbedFunction& probed = *measured.functions().at(row.function);
  std::vector<std::string> remarks;
  if (measured.latency(row.function)) {
    if (const std::uint64_t unseen = ends_not_seen(probed))
      remarks.push_back(fmt::format("{} not timed: end not seen", unseen));
    if (probed.dropped_timings > 0)
      remarks.push_back(counted(probed.dropped_timings, "timing") + " dropped: a table was full");
  } else if (is_timed) {
    remarks.push_back("not timed: " + measured.why_not_timed(row.function));
  }
  if (const std::uint64_t calls = calls_without_caller(probed).value_or(0))
    remarks.push_back(fmt::format("{} with no caller recorded", calls));
  return remarks.empty() ? "" : fmt::format(" ({})", fmt::join(remarks, "; "));
}

void add_gap_fields(Record& record, const Row& row, const MeasuredCalls& measured, bool is_timed) {
  const ProbedFunction* probed = row.calls ? measured.functions().at(row.function) : nullptr;
  record.push_back({"dropped_timings", probed && is_timed ? count_value(probed->dropped_timings) : Value()});
  record.push_back({"ends_not_seen", probed && is_timed ? count_value(ends_not_seen(*probed)) : Value()});
  record.push_back({"calls_without_caller", probed ? count_or_null(calls_without_caller(*probed)) : Value()});
}

void add_histogram(TextTable& table, const std::string& name, const Latency& latency, std::uint64_t bias_ns) {
  const std::vector<LatencyBar> bars = latency_bars(latency, bias_ns);
  std::uint64_t most = 1;
  for (const LatencyBar& bar : bars) most = std::max(most, bar.calls);
  table.add_line(name, Tone::Bold);
  for (const LatencyBar& bar : bars) {
    const auto width = static_cast<std::size_t>(40.0 * static_cast<double>(bar.calls) / static_cast<double>(most));
    table.add({microseconds_cell(bar.from_us), microseconds_cell(bar.to_us), std::to_string(bar.calls),
               std::string(width, '#')});
  }
}

std::size_t apply_limit(std::vector<Row>& rows, const ViewOptions& options) {
  const std::size_t left_out = rows.size() - std::min(rows.size(), options.limit.value_or(rows.size()));
  rows.resize(rows.size() - left_out);
  return left_out;
}

std::string text_of(const Selection& selection, const ViewOptions& options, const MeasuredCalls& measured,
                    std::vector<Row> rows, const Table<FunctionId, Times>& times) {
  const std::vector<std::string> sums =
      options.all_functions ? std::vector<std::string>() : sum_up_idle_rows(rows, selection, times);
  sort_as_asked(rows, options.sort.value_or(SortKey::Total), selection, options, times);
  const std::size_t left_out = apply_limit(rows, options);

  const CallCounts& counts = selection.profile().calls;
  const Labels labels(selection, options.style.full_names);
  const Table<FunctionId, Times> counted_times = times_while_counted(selection);
  const Quantity& quantity = selection.quantity();
  const double per_call_scale = quantity.is_time() ? 1e6 : 1;
  std::vector<TextTable::Column> columns{
      {"Calls"}, {"Self"}, {"Total"}, {quantity.is_time() ? "Total us/call" : "Total/call"}};
  if (counts.is_timed) columns.insert(columns.end(), {{"Mean us"}, {"Median"}, {"99%"}, {"99.9%"}, {"Max"}});
  columns.push_back({"Function", TextTable::Kind::Name});
  TextTable table(columns);
  TextTable histograms({{"From us"}, {"To us"}, {"Calls"}, {"", TextTable::Kind::Text}});
  constexpr std::size_t most_histograms = 3;
  std::size_t histograms_left = most_histograms;
  for (const Row& row : rows) {
    const Times& time = times[row.function];
    const Cost& while_counted = counted_times[row.function].total;
    std::vector<std::string> cells{
        measured.calls_text(row.function), amount_cell(quantity, time.self.value),
        amount_cell(quantity, time.total.value),
        row.calls > 0 && while_counted.samples > 0
            ? microseconds_cell(per_call_scale * quantity.amount(while_counted.value) / static_cast<double>(*row.calls))
            : ""};
    if (const std::optional<LatencySummary> latency = measured.latency(row.function)) {
      for (const double value : {latency->mean, latency->p50, latency->p99, latency->p999, latency->max})
        cells.push_back(microseconds_cell(value));
      if (histograms_left > 0) {
        --histograms_left;
        add_histogram(histograms, labels.function(row.function), *measured.functions().at(row.function)->latency,
                      counts.bias_ns);
      }
    }
    cells.resize(columns.size());
    cells.back() = labels.function(row.function) + remark_on(row, measured, counts.is_timed);
    table.add(std::move(cells), row.calls > 0 ? Tone::Plain : Tone::Dim);
  }
  if (left_out > 0) table.add_line("--limit left out " + counted(left_out, "more function"));
  for (const std::string& line : sums) table.add_line(line);
  if (std::ranges::any_of(rows, [&](const Row& row) {
        return remark_on(row, measured, counts.is_timed).find("seen") != std::string::npos;
      })) {
    table.add_line(
        "A call's end is not seen if it jumps to another module, throws, calls longjmp, is still running, or has no "
        "room for a "
        "probe.");
  }
  const std::string latencies =
      histograms_left < most_histograms
          ? "\nLatency of the first rows; --function chooses others\n" + histograms.render(options.style)
          : "";
  return heading(selection, options.style) + caveats_of(counts, measured, options.style) + table.render(options.style) +
         latencies;
}

}  // namespace

std::string calls_view(const Selection& selection, const ViewOptions& options) {
  if (selection.profile().calls.functions.empty())
    throw Error("the recording has no call counts",
                how_to_get_counts(selection.profile(), "record with --count-calls MODULE"));
  const MeasuredCalls& measured = selection.calls();
  const Table<FunctionId, Times> times = times_by_function(selection);
  std::vector<Row> rows = rows_of(selection, measured, times);
  if (options.format == Format::Text) return text_of(selection, options, measured, std::move(rows), times);

  if (options.sort) sort_as_asked(rows, *options.sort, selection, options, times);
  const std::size_t left_out = apply_limit(rows, options);
  std::vector<Record> records;
  for (const Row& row : rows) {
    Record& record = records.emplace_back();
    add_code_fields(record, selection, {row.function, selection.functions()[row.function].module}, by_function);
    add_time_fields(record, selection, times[row.function]);
    add_call_fields(record, measured, row.function, options.format);
    record.push_back({"not_counted", text_or_null(row.not_counted)});
    add_gap_fields(record, row, measured, selection.profile().calls.is_timed);
  }
  const CallCounts& counts = selection.profile().calls;
  std::vector<Record> intervals;
  intervals.reserve(counts.intervals.size());
  for (const CallCounts::Interval& interval : counts.intervals)
    intervals.push_back({{"from", to_seconds(interval.from)},
                         {"to", to_seconds(interval.to)},
                         {"pid", interval.pid ? count_value(number(*interval.pid)) : Value()}});
  return data_of(selection, options.format, records, left_out,
                 {{"counted_intervals", std::move(intervals)},
                  {"counted_from_first_call", counts.is_from_first_call},
                  {"probe_cost_us", static_cast<double>(counts.cost_ns) / 1000}});
}

}  // namespace prof
