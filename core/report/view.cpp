#include "core/report/view.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/text/letters.h"
#include "core/query/coverage.h"
#include "core/query/cut_reasons.h"
#include "core/query/health.h"

namespace prof {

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
  std::string line = fmt::format("{:.3f} s{} in {}", total.sampled_seconds(),
                                 selection.profile().info.covers_waiting ? fmt::format(" {}", kind) : "",
                                 counted(total.samples, "sample"));
  if (!subject.empty())
    line += fmt::format(", {:.1f}% of the recording's {:.3f} s",
                        100 * share(total.duration() - total.unseen, whole.duration() - whole.unseen),
                        whole.sampled_seconds());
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

std::string heading(const Selection& selection, const TextStyle& style) {
  std::string text =
      paragraph(headline(selection, style.width ? TargetName::Cut : TargetName::Whole), style, Tone::Bold);
  std::vector<std::string> notes = health_notes(selection);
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
  Record cut_reasons;
  for (const auto& [reason, samples] : selection.cut_reasons())
    cut_reasons.push_back({explain_cut(reason, profile.info).key, count_value(samples)});
  Record document{{"samples", count_value(selection.total().samples)},
                  {"seconds", selection.total().sampled_seconds()},
                  {"unseen_seconds", to_seconds(unseen_time(selection))},
                  {"lost_samples", count_value(profile.totals.lost_samples)},
                  {"truncated_samples", count_value(selection.truncated_samples())},
                  {"cut_reasons", std::move(cut_reasons)},
                  {"joined_samples", count_value(selection.joined_samples())},
                  {"inferred_samples", count_value(selection.inferred_samples())},
                  {"recording_seconds", selection.whole_recording().sampled_seconds()},
                  {"cpu_clock_seconds", clock ? Value(to_seconds(clock->total())) : Value()},
                  {"rate_hz", achieved_rate_hz(selection)}};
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

void add_time_fields(Record& record, const Selection& selection, const Times& times) {
  record.push_back({"self_samples", count_value(times.self.samples)});
  record.push_back({"self_seconds", times.self.seconds()});
  record.push_back({"external_seconds", times.external.seconds()});
  record.push_back({"total_seconds", times.total.seconds()});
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

std::string seconds_cell(Nanoseconds time) {
  return time == Nanoseconds{} ? "-" : fmt::format("{:.3f}", to_seconds(time));
}

std::string time_cell(Nanoseconds time, Nanoseconds whole) {
  return time == Nanoseconds{} ? "-       "
                               : fmt::format("{:.3f} {:5.1f}%", to_seconds(time), 100 * share(time, whole));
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
