#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "core/base/byte_writer.h"
#include "core/base/text/printable.h"
#include "core/export/assets.h"
#include "core/export/formats.h"
#include "core/export/gzip.h"
#include "core/export/markup.h"
#include "core/query/call_breakdown.h"
#include "core/query/health.h"
#include "core/query/hotspots.h"
#include "core/report/labels.h"
#include "core/report/view.h"

// The page's data is gzipped and in base64, so no name can be taken for markup. page/data.js describes its layout.
namespace prof {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned value = 0;
    for (std::size_t index = 0; index < 3; ++index)
      value = value << 8 | (index < group.size() ? static_cast<unsigned char>(group[index]) : 0);
    for (std::size_t index = 0; index < 4; ++index)
      text += index <= group.size() ? digits[value >> (18 - 6 * index) & 63] : '=';
  }
  return text;
}

// The kept samples, and the tree of their stacks with a node for each function, inlined or not.
class Timeline {
 public:
  explicit Timeline(const Selection& selection) : selection_(selection), node_of_(selection.profile().stacks.size()) {
    node_of_[truncated_root] = 1;
    std::int64_t last_time = 0;
    std::int64_t last_weight = 0;
    for (const Sample& sample : selection.profile().samples) {
      const std::optional<StackTotal> kept = selection.total_of(sample);
      if (!kept) continue;
      ++samples_;
      // A wait that was clipped ends with the chosen times.
      const double last_microsecond = 1e6 * selection.filter().to_seconds.value_or(to_seconds(sample.time) + 1);
      const auto microseconds =
          static_cast<std::int64_t>(std::min(static_cast<double>(sample.time.count()) / 1000, last_microsecond));
      times_.delta(microseconds - std::exchange(last_time, microseconds));
      const std::int64_t weight = kept->cost.with_waiting();
      weights_.delta(weight - std::exchange(last_weight, weight));
      const bool is_waiting = selection.resolved().metrics[sample.metric] == MetricRole::WaitingBeside;
      threads_.varint(2 * number(sample.thread) + (is_waiting ? 1 : 0));
      stacks_.varint(node_of(*kept));
    }
  }

  void write(ByteWriter& out) const {
    out.varint(nodes_);
    out.bytes(tree_.data());
    out.varint(samples_);
    for (const ByteWriter* column : {&times_, &weights_, &threads_, &stacks_}) out.bytes(column->data());
  }

 private:
  std::uint32_t node_of(const StackTotal& stack_total) {
    const Profile& profile = selection_.profile();
    std::vector<StackId> chain;
    StackId stack = stack_total.stack;
    for (;
         !is_root(stack) && (stack_total.cut_after == 0 ? node_of_[stack] == 0 : chain.size() < stack_total.cut_after);
         stack = profile.stacks[stack].caller)
      chain.push_back(stack);
    std::uint32_t node = stack_total.cut_after == 0 ? node_of_[stack] : 1;
    for (const StackId link : std::views::reverse(chain)) {
      const std::span<const PlaceId> places = selection_.functions().places_of(profile.stacks[link].frame);
      for (const PlaceId place : places.first(selection_.filter().keeps_inlined ? places.size() : 1)) {
        tree_.varint(nodes_ - node);
        tree_.varint(number(place));
        node = nodes_++;
      }
      if (stack_total.cut_after == 0) node_of_[link] = node;
    }
    return node;
  }

  const Selection& selection_;
  Table<StackId, std::uint32_t> node_of_;
  std::uint32_t nodes_ = 2;
  std::uint64_t samples_ = 0;
  ByteWriter tree_;
  ByteWriter times_;
  ByteWriter weights_;
  ByteWriter threads_;
  ByteWriter stacks_;
};

// The lines around each sampled line of the hottest functions.
std::vector<Record> source_records(const Selection& selection, const ReadModuleSource& read_source,
                                   std::vector<std::string>& notes) {
  constexpr std::size_t most_functions = 100;
  constexpr std::uint32_t context = 4;
  const Functions& functions = selection.functions();
  std::set<FunctionId> hot;
  for (const Hotspot& row : hotspots(selection)) {
    if (hot.size() < most_functions && share(row.times.total.with_waiting(), selection.total().with_waiting()) >= 0.002)
      hot.insert(*row.code.function);
  }
  std::map<std::string_view, std::map<std::uint32_t, std::string>> files;
  for (const PlaceId id : functions.place_ids()) {
    const Place& place = functions[id];
    const auto* text = read_source && place.file && hot.contains(place.function)
                           ? read_source(*place.file, *functions[place.function].module)
                           : nullptr;
    for (std::uint32_t line = std::max(place.line, context + 1) - context;
         text && place.line > 0 && line <= std::min<std::size_t>(place.line + context, text->size()); ++line) {
      files[place.path()][line] = (*text)[line - 1];
    }
  }
  std::vector<Record> records;
  for (const auto& [path, lines] : files) {
    for (const auto& [line, text] : lines)
      records.push_back({{"file", std::string(path)}, {"line", count_value(line)}, {"text", text}});
  }
  if (!files.empty())
    notes.push_back(fmt::format("the page holds source code: {} of {}; --no-source leaves it out",
                                counted(records.size(), "line"), counted(files.size(), "file")));
  return records;
}

std::vector<Record> module_records(const Selection& selection, const Labels& labels) {
  const Profile& profile = selection.profile();
  const Table<ModuleId, std::string> colours = module_colours(profile);
  std::vector<Record> records;
  for (const ModuleId id : profile.modules.ids()) {
    const auto symbols = profile.symbols.find(id);
    records.push_back({{"name", printable(labels.module(id))},
                       {"colour", colours[id]},
                       {"chosen", bool{selection.resolved().chosen_modules[id]}},
                       {"excluded", bool{selection.resolved().excluded_modules[id]}},
                       {"unseen", profile.modules[id].kind() == ModuleKind::Unseen},
                       {"kernel", profile.modules[id].kind() == ModuleKind::Kernel},
                       {"status", std::string(status_name(status_of(profile, id)))},
                       {"advice", symbols == profile.symbols.end() ? "" : symbols->second.advice}});
  }
  return records;
}

std::vector<Record> histogram_records(const Selection& selection, FunctionId function) {
  const MeasuredCalls& measured = selection.calls();
  std::vector<Record> records;
  if (!measured.latency(function)) return records;
  for (const LatencyBar& bar :
       latency_bars(*measured.functions().at(function)->latency, selection.profile().calls.bias_ns))
    records.push_back({{"from", bar.from_us}, {"to", bar.to_us}, {"calls", count_value(bar.calls)}});
  return records;
}

// The calls that the timeline marks, slowest first. Most that a recording keeps are ordinary, so without --slower-than
// these are only those that took over twice their function's median.
std::vector<Record> slow_call_records(const Selection& selection) {
  constexpr std::size_t most_of_one_function = 200;
  constexpr std::size_t most_calls = 5000;
  const CallCounts& counts = selection.profile().calls;
  std::map<FunctionId, double> medians_us;
  for (const ProbedFunction& probed : counts.functions) {
    if (const std::optional<LatencySummary> latency = summarise_latency(probed, counts))
      medians_us[selection.functions().host_of(probed.entry)] = latency->p50;
  }
  std::map<FunctionId, std::size_t> taken;
  std::vector<SlowCall> calls;
  for (const SlowCall& call : selection.slow_calls().calls) {
    const bool is_slow =
        selection.filter().slower_than || 1e6 * to_seconds(call.duration) > 2 * medians_us[call.function];
    if (is_slow && calls.size() < most_calls && taken[call.function]++ < most_of_one_function) calls.push_back(call);
  }
  if (calls.empty()) return {};

  const CallBreakdowns breakdowns(selection, calls);
  std::vector<Record> records;
  for (const SlowCall& call : calls) {
    const std::optional<ThreadId> thread = breakdowns.of(call).thread;
    records.push_back({{"func", count_value(number(call.function))},
                       {"thread", thread ? count_value(number(*thread)) : Value(std::int64_t{-1})},
                       {"start", to_seconds(call.start)},
                       {"end", to_seconds(call.end())},
                       {"microseconds", 1e6 * to_seconds(call.duration)}});
  }
  return records;
}

Record description(const Selection& selection, std::vector<Record> source) {
  const Profile& profile = selection.profile();
  const Functions& functions = selection.functions();
  const Labels labels(selection, false);
  const MeasuredCalls& measured = selection.calls();
  std::vector<Record> function_records;
  for (const FunctionId id : functions.ids()) {
    const std::optional<ModuleId> module = functions[id].module;
    add_call_fields(function_records.emplace_back(
                        Record{{"name", printable(functions[id].name)},
                               {"label", printable(labels.function(id))},
                               {"module", module ? count_value(number(*module)) : Value(std::int64_t{-1})}}),
                    measured, id, Format::Json);
    if (std::vector<Record> bars = histogram_records(selection, id); !bars.empty())
      function_records.back().push_back({"histogram", std::move(bars)});
  }
  std::vector<Record> places;
  for (const PlaceId id : functions.place_ids()) {
    places.push_back({{"function", count_value(number(functions[id].function))},
                      {"file", std::string(functions[id].path())},
                      {"line", count_value(functions[id].line)}});
  }
  std::vector<Record> threads;
  for (const ThreadId id : profile.threads.ids())
    threads.push_back(
        {{"name", printable(labels.thread(id))}, {"process", count_value(number(profile.threads[id].process))}});
  std::vector<std::string> processes;
  for (const ProcessId id : profile.processes.ids()) processes.push_back(printable(labels.process(id)));

  std::vector<std::string> health{
      fmt::format("{:.3f} s recorded with the {} sampler, at {:.0f} Hz of the {} asked for",
                  to_seconds(profile.totals.duration), profile.info.sampler, achieved_rate_hz(selection),
                  profile.info.rate_hz),
      fmt::format("{} lost; {} cut short, and {} joined to earlier ones",
                  counted(profile.totals.lost_samples, "sample"), counted(selection.truncated_samples(), "stack"),
                  selection.joined_samples())};
  for (const std::vector<std::string>& notes : {health_notes(selection), profile.totals.notes}) {
    for (const std::string& note : notes) {
      if (std::ranges::find(health, note) == health.end()) health.push_back(note);
    }
  }
  return {{"title", printable(target_of(profile))},
          {"filter", printable(selection.filter().text())},
          {"hasModuleFilter", !selection.filter().modules.empty()},
          {"hasWaiting", selection.has_waiting()},
          {"hasSlowerThan", selection.filter().slower_than.has_value()},
          {"slowCalls", slow_call_records(selection)},
          {"duration", to_seconds(profile.totals.duration)},
          {"wholeSeconds", selection.whole_recording().seconds()},
          {"health", health},
          {"modules", module_records(selection, labels)},
          {"functions", std::move(function_records)},
          {"places", std::move(places)},
          {"threads", std::move(threads)},
          {"processes", processes},
          {"source", std::move(source)}};
}

}  // namespace

Export to_html(const Selection& selection, const ReadModuleSource& read_source) {
  Export result{std::string(assets::page_html)};
  ByteWriter data;
  data.string(to_compact_json(description(selection, source_records(selection, read_source, result.notes))));
  Timeline(selection).write(data);
  for (const auto& [mark, text] : {std::pair("/*style*/", std::string(assets::page_style)),
                                   {"/*script*/", std::string(assets::page_script)},
                                   {"<!--data-->", base64(gzip(data.data()))}}) {
    result.bytes.replace(result.bytes.find(mark), std::string_view(mark).size(), text);
  }
  return result;
}

}  // namespace prof
