#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text/duration.h"
#include "core/query/call_breakdown.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

using Kind = TextTable::Kind;

// Without --limit. CSV and JSON have every call.
constexpr std::size_t usual_text_rows = 20;
constexpr std::size_t most_listed_functions = 10;

double in_microseconds(Nanoseconds time) { return static_cast<double>(time.count()) / 1000; }

Value microseconds_or_null(std::optional<Nanoseconds> time) { return time ? Value(in_microseconds(*time)) : Value(); }

// It is rounded to about a tenth of a sampling period, as further digits would mean nothing.
std::string part_cell(std::optional<Nanoseconds> time, bool is_rough, Nanoseconds period) {
  if (!time) return "?";
  const double step = std::pow(10, std::max(std::round(std::log10(in_microseconds(period))) - 1, 0.0));
  const double shown = step * std::round(in_microseconds(*time) / step);
  return fmt::format("{}{:.0f}", is_rough && shown > 0 ? "~" : "", shown);
}

// The cost of the probes inside a call has been taken off, but is only an estimate.
std::string remark_on(const SlowCall& call, const CallCounts& counts) {
  const Nanoseconds probes = call.length - call.duration - Nanoseconds(counts.bias_ns);
  if (probes <= call.duration / 4) return "";
  return fmt::format(" (in doubt: probes inside it took {} us more)", microseconds_cell(in_microseconds(probes)));
}

std::string calls_table(const Selection& selection, const Labels& labels, std::span<const SlowCall> shown,
                        const CallBreakdowns& breakdowns, const TextStyle& style) {
  const RecordingInfo& info = selection.profile().info;
  std::vector<TextTable::Column> columns{{"Start s"}, {"Duration us"}, {"Samples"}, {"Running"}};
  if (info.covers_waiting) columns.push_back({"Blocked"});
  if (info.covers_ready) columns.push_back({"Preempted"});
  columns.push_back({"Unknown"});
  const Quantity& quantity = selection.quantity();
  if (!quantity.is_time()) columns.push_back({quantity.event});
  columns.insert(columns.end(), {{"Thread", Kind::Name}, {"Function", Kind::Name}});
  TextTable table(std::move(columns));
  for (const SlowCall& call : shown) {
    const CallBreakdown parts = breakdowns.of(call);
    const auto cell = [&](std::optional<Nanoseconds> time) {
      return part_cell(time, parts.is_rough, breakdowns.period());
    };
    std::vector<std::string> cells{fmt::format("{:.6f}", to_seconds(call.start)),
                                   microseconds_cell(in_microseconds(call.duration)), std::to_string(parts.samples),
                                   cell(parts.running)};
    if (info.covers_waiting) cells.push_back(cell(parts.blocked));
    if (info.covers_ready) cells.push_back(cell(parts.preempted));
    cells.push_back(cell(parts.unknown));
    if (!quantity.is_time()) cells.push_back(amount_cell(quantity, parts.events));
    cells.push_back(parts.thread ? labels.thread(*parts.thread) : std::to_string(number(call.tid)));
    cells.push_back(labels.function(call.function) + remark_on(call, selection.profile().calls));
    table.add(std::move(cells));
  }
  const SlowCalls& slow = selection.slow_calls();
  if (const std::size_t left_out = slow.calls.size() - shown.size(); left_out > 0)
    table.add_line(counted(left_out, "more call") + "; --limit chooses how many are shown");
  const TimedFunction& least_kept = *std::ranges::max_element(slow.functions, {}, &TimedFunction::lowest_threshold);
  if (least_kept.lowest_threshold > shown.back().duration) {
    table.add_line(fmt::format("This list lacks calls of up to {}, which were not kept.",
                               duration_text(rounded_up(least_kept.lowest_threshold))));
  }
  return table.render(style);
}

std::string how_to_read(const Profile& profile, Nanoseconds period) {
  const RecordingInfo& info = profile.info;
  std::string text = fmt::format(
      "A call's parts are in us. They are estimates, from samples {:.0f} us apart, and can be off by that much: ~ "
      "marks "
      "a call with few, and ? what they cannot tell. A higher -F tells more.",
      in_microseconds(period));
  if (!info.covers_waiting) text += " Record with --wall to tell blocked time from preempted.";
  if (info.covers_waiting && !info.covers_ready) text += " This system does not tell of preempted time.";
  if (!info.covers_kernel) text += " Time in the kernel was not sampled, and is under Unknown.";
  if (profile.totals.lost_samples > 0) text += " The time of lost samples is under Unknown.";
  return text;
}

std::string functions_table(const SlowCalls& slow, const Labels& labels, const ViewOptions& options) {
  const std::size_t most = options.all_functions ? slow.functions.size() + slow.untimed.size() : most_listed_functions;
  TextTable table({{"Timed"}, {"Kept"}, {"Max us"}, {"Lowest --slower-than"}, {"Function", Kind::Name}});
  std::size_t rows = 0;
  for (const TimedFunction& timed : slow.functions) {
    if (++rows > most) continue;
    const std::string remark =
        timed.untimed_calls > 0 ? fmt::format(" ({} not timed)", counted(timed.untimed_calls, "more call")) : "";
    table.add({std::to_string(timed.timed_calls), std::to_string(timed.kept_calls),
               microseconds_cell(in_microseconds(timed.longest)),
               timed.lowest_threshold > Nanoseconds{} ? duration_text(rounded_up(timed.lowest_threshold)) : "any",
               labels.function(timed.function) + remark});
  }
  for (const SlowCalls::Untimed& untimed : slow.untimed) {
    if (++rows > most) continue;
    table.add({"", "", "", "", labels.function(untimed.function) + " (not timed: " + untimed.reason + ")"}, Tone::Dim);
  }
  if (rows > most) table.add_line(counted(rows - most, "more function") + "; --all-functions lists them");
  return rows > 0 ? '\n' + table.render(options.style) : "";
}

std::string text_of(const Selection& selection, const ViewOptions& options, std::span<const SlowCall> shown,
                    const CallBreakdowns& breakdowns) {
  const Labels labels(selection, options.style.full_names);
  const SlowCalls& slow = selection.slow_calls();
  std::string text = heading(selection, options.style);
  if (!shown.empty()) {
    text += paragraph(how_to_read(selection.profile(), breakdowns.period()), options.style) + '\n';
    text += calls_table(selection, labels, shown, breakdowns, options.style);
  } else if (slow.functions.empty()) {
    text += paragraph("None of the chosen functions was timed; `--view calls` without filters shows which were.",
                      options.style);
  } else {
    text += paragraph("The recording keeps no such call.", options.style);
  }
  return text + functions_table(slow, labels, options);
}

Record call_record(const Selection& selection, const SlowCall& call, const CallBreakdown& parts) {
  const Functions& functions = selection.functions();
  Record record{{"function", functions[call.function].name},
                {"module", std::string(functions.module_name(call.function))},
                {"tid", count_value(number(call.tid))},
                {"thread", text_or_null(parts.thread ? selection.profile().threads[*parts.thread].name : "")},
                {"start_seconds", to_seconds(call.start)},
                {"duration_us", in_microseconds(call.duration)},
                {"with_probes_us", in_microseconds(call.length)},
                {"samples", count_value(parts.samples)},
                {"running_us", microseconds_or_null(parts.running)},
                {"blocked_us", microseconds_or_null(parts.blocked)},
                {"preempted_us", microseconds_or_null(parts.preempted)},
                {"unknown_us", in_microseconds(parts.unknown)},
                {"few_samples", parts.is_rough}};
  if (!selection.quantity().is_time()) record.push_back({"events", parts.events});
  return record;
}

std::vector<Record> function_records(const Selection& selection) {
  const Functions& functions = selection.functions();
  std::vector<Record> records;
  for (const TimedFunction& timed : selection.slow_calls().functions) {
    records.push_back({{"function", functions[timed.function].name},
                       {"module", std::string(functions.module_name(timed.function))},
                       {"timed_calls", count_value(timed.timed_calls)},
                       {"kept_calls", count_value(timed.kept_calls)},
                       {"untimed_calls", count_value(timed.untimed_calls)},
                       {"lowest_threshold_us", in_microseconds(timed.lowest_threshold)}});
  }
  return records;
}

std::vector<Record> untimed_records(const Selection& selection) {
  const Functions& functions = selection.functions();
  std::vector<Record> records;
  for (const SlowCalls::Untimed& untimed : selection.slow_calls().untimed) {
    records.push_back({{"function", functions[untimed.function].name},
                       {"module", std::string(functions.module_name(untimed.function))},
                       {"not_timed", untimed.reason}});
  }
  return records;
}

}  // namespace

std::string slow_view(const Selection& selection, const ViewOptions& options) {
  require_timed_calls(selection.profile());
  const std::span<const SlowCall> all = selection.slow_calls().calls;
  const std::size_t limit = options.limit.value_or(options.format == Format::Text ? usual_text_rows : all.size());
  const std::span<const SlowCall> shown = all.first(std::min(limit, all.size()));
  const CallBreakdowns breakdowns(selection, shown);
  if (options.format == Format::Text) return text_of(selection, options, shown, breakdowns);

  std::vector<Record> rows;
  rows.reserve(shown.size());
  // CSV has only the rows, so each says what the list may lack.
  std::map<FunctionId, Nanoseconds> thresholds;
  for (const TimedFunction& timed : selection.slow_calls().functions)
    thresholds[timed.function] = timed.lowest_threshold;
  for (const SlowCall& call : shown) {
    rows.push_back(call_record(selection, call, breakdowns.of(call)));
    rows.back().push_back({"lowest_threshold_us", in_microseconds(thresholds[call.function])});
  }
  return data_of(selection, options.format, rows, all.size() - shown.size(),
                 {{"sample_period_us", in_microseconds(breakdowns.period())},
                  {"functions", function_records(selection)},
                  {"untimed_functions", untimed_records(selection)}});
}

}  // namespace prof
