#include "core/report/view.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/text/letters.h"
#include "core/query/coverage.h"
#include "core/query/cut_reasons.h"
#include "core/query/events.h"
#include "core/query/health.h"

namespace prof {
namespace {

std::string after_semicolon(const std::string& text) { return text.empty() ? "" : "; " + text; }

std::vector<Record> event_records(const Profile& profile) {
  std::vector<Record> records;
  for (const MetricId id : event_ids(profile)) {
    const Metric& event = profile.metrics[id];
    const EventTotal total = event_total(profile, id);
    records.push_back({{"name", event.name},
                       {"period", count_or_null(event.period)},
                       {"samples", count_value(total.samples)},
                       {"sampled", total.sampled},
                       {"counted", count_or_null(event.counted)},
                       {"counted_share", event.counted_share},
                       {"throttled", event.throttled},
                       {"skid", event.has_skid}});
  }
  return records;
}

}  // namespace

std::string target_of(const Profile& profile) {
  const std::vector<std::string>& command = profile.info.command;
  return command.empty() ? profile.info.target : fmt::format("{}", fmt::join(command, " "));
}

std::string headline(const Selection& selection, TargetName target_name) {
  const Cost& total = selection.total();
  const Cost& whole = selection.whole_recording();
  Filter others = selection.filter();
  others.modules.clear();
  std::string subject = selection.module_names();
  if (const std::string options = others.text(); !options.empty())
    subject += (subject.empty() ? "" : " with ") + options;

  const std::optional<Measure> measure = selection.filter().measure;
  const char* kind = measure == Measure::Waiting ? "waiting"
                     : measure == Measure::Both  ? "running and waiting"
                                                 : "running";
  const Quantity& quantity = selection.quantity();
  std::string line =
      fmt::format("{}{} in {}", quantity.text(total.sampled()),
                  selection.profile().info.covers_waiting && quantity.is_time() ? fmt::format(" {}", kind) : "",
                  counted(total.samples, "sample"));
  if (!subject.empty()) {
    line += fmt::format(", {:.1f}% of the recording's {}", 100 * share(total.sampled(), whole.sampled()),
                        quantity.is_time() ? quantity.text(whole.sampled()) : quantity.number(whole.sampled()));
  }
  if (const std::optional<MetricId> event = selection.resolved().event)
    line += after_semicolon(counter_text(selection.profile(), *event));
  if (total.unseen > Nanoseconds{}) line += fmt::format("; {:.3f} s unseen", to_seconds(total.unseen));
  if (selection.has_waiting()) line += fmt::format("; {:.3f} s waiting", to_seconds(total.waiting_beside));
  if (const std::optional<Nanoseconds> ready = selection.ready())
    line += fmt::format("; {:.3f} s ready without a CPU", to_seconds(*ready));
  if (subject.empty()) {
    constexpr std::size_t target_columns = 48;  // with the figures, that fills a line of about 80
    subject = target_of(selection.profile());
    if (target_name == TargetName::Cut) subject = cut_to_width(subject, target_columns);
  }
  return subject.empty() ? line : subject + ": " + line;
}

std::string heading(const Selection& selection, const TextStyle& style, EventsShown events) {
  std::string text =
      paragraph(headline(selection, style.width ? TargetName::Cut : TargetName::Whole), style, Tone::Bold);
  std::vector<std::string> notes = health_notes(selection);
  const Profile& profile = selection.profile();
  for (const MetricId id : events == EventsShown::All ? event_ids(profile) : std::vector<MetricId>()) {
    const EventTotal total = event_total(profile, id);
    text +=
        paragraph(fmt::format("{}: {} in the recording's {}{}", profile.metrics[id].name, grouped_digits(total.sampled),
                              counted(total.samples, "sample"), after_semicolon(counter_text(profile, id))),
                  style);
    if (id != selection.resolved().event) std::ranges::move(event_notes(profile, total), std::back_inserter(notes));
  }
  if (std::optional<std::string> note = library_code_note(selection)) notes.push_back(std::move(*note));
  for (const std::string& note : notes) text += paragraph("note: " + note, style, Tone::Dim);
  return text + '\n';
}

std::string data_of(const Selection& selection, Format format, const std::vector<Record>& rows, std::size_t left_out,
                    Record more) {
  std::string text;
  write_data(selection, format, source_of(rows), left_out, std::move(more),
             [&](std::string_view part) { text += part; });
  return text;
}

void write_data(const Selection& selection, Format format, const RowSource& rows, std::size_t left_out, Record more,
                const TextSink& write) {
  if (format == Format::Csv) return write_csv(rows, write);
  const Profile& profile = selection.profile();
  const std::optional<CpuTime>& clock = profile.totals.cpu_clock;
  const bool is_time = selection.quantity().is_time();
  const auto if_time = [&](double value) { return is_time ? Value(value) : Value(); };
  Record cut_reasons;
  for (const auto& [reason, samples] : selection.cut_reasons())
    cut_reasons.push_back({explain_cut(reason, profile.info).key, count_value(samples)});
  Record document{
      {"samples", count_value(selection.total().samples)},
      {"seconds", if_time(selection.total().sampled_seconds())},
      {"unseen_seconds", if_time(to_seconds(unseen_time(selection)))},
      {"lost_samples", count_value(is_time ? profile.totals.lost_samples : profile.totals.lost_event_samples)},
      {"truncated_samples", count_value(selection.truncated_samples())},
      {"cut_reasons", std::move(cut_reasons)},
      {"joined_samples", count_value(selection.joined_samples())},
      {"inferred_samples", count_value(selection.inferred_samples())},
      {"recording_seconds", if_time(selection.whole_recording().sampled_seconds())},
      {"cpu_clock_seconds", clock ? Value(to_seconds(clock->total())) : Value()},
      {"rate_hz", if_time(achieved_rate_hz(selection))}};
  if (const std::optional<MetricId> event = selection.resolved().event) {
    document.insert(document.end(), {{"event", selection.quantity().event},
                                     {"events", selection.total().value},
                                     {"recording_events", selection.whole_recording().value},
                                     {"counted_events", count_or_null(profile.metrics[*event].counted)}});
  }
  if (std::vector<Record> events = event_records(profile); !events.empty())
    document.push_back({"recorded_events", std::move(events)});
  if (selection.has_waiting()) document.push_back({"waiting_seconds", to_seconds(selection.total().waiting_beside)});
  if (const std::optional<Nanoseconds> ready = selection.ready(); profile.info.covers_ready)
    document.push_back({"ready_seconds", ready ? Value(to_seconds(*ready)) : Value()});
  if (const std::optional<CallSpans>& spans = selection.call_spans()) {
    document.push_back({"slow_calls", count_value(selection.slow_calls().calls.size())});
    document.push_back({"slow_calls_seconds", spans->seconds()});
  }
  std::ranges::move(more, std::back_inserter(document));
  document.push_back({"omitted_rows", count_value(left_out)});
  write_json(document, rows, write);
}

void add_amount(Record& record, const Selection& selection, std::string_view seconds_field,
                std::string_view events_field, std::int64_t value) {
  if (selection.quantity().is_time()) return record.push_back({seconds_field, selection.quantity().amount(value)});
  record.push_back({seconds_field});
  record.push_back({events_field, value});
}

void add_time_fields(Record& record, const Selection& selection, const Times& times) {
  record.push_back({"self_samples", count_value(times.self.samples)});
  add_amount(record, selection, "self_seconds", "self_events", times.self.value);
  add_amount(record, selection, "external_seconds", "external_events", times.external.value);
  add_amount(record, selection, "total_seconds", "total_events", times.total.value);
  if (!selection.has_waiting()) return;
  // A thread always waits in the system's code, so that is no reason to call the time External.
  record.push_back({"self_waiting_seconds", to_seconds(times.own().waiting_beside)});
  record.push_back({"total_waiting_seconds", to_seconds(times.total.waiting_beside)});
}

void add_call_fields(Record& record, const MeasuredCalls& measured, std::optional<FunctionId> function, Format format) {
  record.push_back({"calls", count_or_null(function ? measured.calls(*function) : std::nullopt)});
  const std::optional<LatencySummary> latency = function ? measured.latency(*function) : std::nullopt;
  const LatencySummary known = latency.value_or(LatencySummary{});
  Record fields{{"count", count_value(known.count)},
                {"mean", known.mean},
                {"p50", known.p50},
                {"p99", known.p99},
                {"max", known.max},
                {"p999", known.p999}};
  for (Field& field : fields) {
    if (!latency) field.value = {};
  }
  // CSV has the same columns whatever was recorded.
  record.push_back({"latency_us", latency || format == Format::Csv ? Value(std::move(fields)) : Value()});
  const bool has_calls = function && measured.calls(*function);
  record.push_back({"calls_complete", has_calls ? Value(measured.is_complete(*function)) : Value()});
  record.push_back({"not_timed", text_or_null(function ? measured.why_not_timed(*function) : "")});
}

std::string seconds_cell(Nanoseconds time) { return amount_cell({}, time.count()); }

std::string amount_cell(const Quantity& quantity, std::int64_t value) {
  return value == 0 ? "-" : quantity.number(value);
}

std::string share_cell(const Quantity& quantity, std::int64_t value, std::int64_t whole) {
  return value == 0 ? "-       " : fmt::format("{} {:5.1f}%", quantity.number(value), 100 * share(value, whole));
}

std::string microseconds_cell(double value) {
  if (value < 10) return fmt::format("{:.3f}", value);
  return fmt::format("{:.{}f}", value, value < 1000 ? 1 : 0);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun,
                     count == 1                                    ? ""
                     : noun.ends_with('s') || noun.ends_with("ch") ? "es"
                                                                   : "s");
}

}  // namespace prof
