#include "core/export/page_description.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text/printable.h"
#include "core/export/markup.h"
#include "core/query/call_breakdown.h"
#include "core/query/events.h"
#include "core/query/health.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

// Why a function of this module would have a label in place of a name.
std::string why_unnamed(const Profile& profile, ModuleId id) {
  const ModuleKind kind = profile.modules[id].kind();
  if (kind == ModuleKind::Unseen) return "it stands for time that the system's clocks counted and no sample saw";
  if (kind == ModuleKind::Probes) return "it stands for the cost of counting calls";
  if (kind == ModuleKind::Unknown) return "its code is in no file";
  if (kind == ModuleKind::Jit || kind == ModuleKind::Runtime) return "its runtime gave no name for this code";
  switch (status_of(profile, id)) {
    case SymbolStatus::Full:
    case SymbolStatus::NamesOnly:
      return "no symbol of its module covers this code";
    case SymbolStatus::Mismatch:
      return "the only debug file found for its module is of another build";
    case SymbolStatus::ExportsOnly:
      return "its module has names only for its exports, and this is not one";
    case SymbolStatus::Missing:
      break;
  }
  return "no symbols were found for its module";
}

// The word for it after --time. Empty if the page's reader may choose.
std::string time_name(std::optional<Measure> measure) {
  if (!measure) return {};
  return measure == Measure::Running ? "running" : measure == Measure::Waiting ? "waiting" : "wall";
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
                       {"whyUnnamed", why_unnamed(profile, id)},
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

// What each of the kernel's places says of why the thread is in the kernel.
using KernelEntries = std::map<PlaceId, Functions::KernelStandIn>;

KernelEntries kernel_entries_of(const Functions& functions) {
  const Profile& profile = functions.profile();
  KernelEntries entries;
  for (const FrameId frame : profile.frames.ids()) {
    if (profile.modules[profile.frames[frame].module].kind() == ModuleKind::Kernel)
      entries[functions.places_of(frame).front()] = functions.kernel_stand_in(frame);
  }
  return entries;
}

std::vector<Record> place_records(const Selection& selection, const KernelEntries& kernel_entries) {
  const Functions& functions = selection.functions();
  std::vector<Record> records;
  for (const PlaceId id : functions.place_ids()) {
    Record record{{"function", count_value(number(functions[id].function))},
                  {"file", std::string(functions[id].path())},
                  {"line", count_value(functions[id].line)}};
    if (selection.hides(id)) record.push_back({"isLibrary", true});
    if (const auto entry = kernel_entries.find(id); entry != kernel_entries.end()) {
      const auto& [clue, stand_in] = entry->second;
      record.push_back({"kernelEntry", Record{{"func", count_value(number(functions[stand_in].function))},
                                              {"clue", count_value(number(clue))}}});
    }
    records.push_back(std::move(record));
  }
  return records;
}

std::vector<Record> function_records(const Selection& selection, const Labels& labels,
                                     const KernelEntries& kernel_entries) {
  const Functions& functions = selection.functions();
  std::set<FunctionId> stand_ins{functions[functions.excluded()].function};
  for (const auto& [place, entry] : kernel_entries) stand_ins.insert(functions[entry.place].function);
  std::vector<Record> records;
  for (const FunctionId id : functions.ids()) {
    const std::optional<ModuleId> module = functions[id].module;
    Record record{{"name", printable(functions[id].name)},
                  {"label", printable(labels.function(id))},
                  {"module", module ? count_value(number(*module)) : Value(std::int64_t{-1})}};
    if (stand_ins.contains(id)) {
      record.push_back({"isStandIn", true});
    } else if (!functions[id].is_named()) {
      record.push_back({"isUnnamed", true});
    }
    add_call_fields(record, selection.calls(), id, Format::Json);
    if (std::vector<Record> bars = histogram_records(selection, id); !bars.empty())
      record.push_back({"histogram", std::move(bars)});
    records.push_back(std::move(record));
  }
  return records;
}

std::vector<std::string> health_lines(const Selection& selection) {
  const Profile& profile = selection.profile();
  const bool is_time = selection.quantity().is_time();
  const std::string rate =
      fmt::format(", at {:.0f} Hz of the {} asked for", achieved_rate_hz(selection), profile.info.rate_hz);
  std::vector<std::string> health{
      fmt::format("{:.3f} s recorded with the {} sampler{}", to_seconds(profile.totals.duration), profile.info.sampler,
                  is_time ? rate : ""),
      fmt::format("{} lost; {} cut short, and {} joined to earlier ones",
                  counted(is_time ? profile.totals.lost_samples : profile.totals.lost_event_samples, "sample"),
                  counted(selection.truncated_samples(), "stack"), selection.joined_samples())};
  for (const std::vector<std::string>& notes : {health_notes(selection), profile.totals.notes}) {
    for (const std::string& note : notes) {
      if (std::ranges::find(health, note) == health.end()) health.push_back(note);
    }
  }
  return health;
}

}  // namespace

Record page_description(const Selection& selection) {
  const Profile& profile = selection.profile();
  const Labels labels(selection, false);
  const KernelEntries kernel_entries = kernel_entries_of(selection.functions());
  std::vector<Record> threads;
  for (const ThreadId id : profile.threads.ids())
    threads.push_back(
        {{"name", printable(labels.thread(id))}, {"process", count_value(number(profile.threads[id].process))}});
  std::vector<std::string> processes;
  for (const ProcessId id : profile.processes.ids()) processes.push_back(printable(labels.process(id)));

  const Cost& whole = selection.whole_recording();
  const bool is_time = selection.quantity().is_time();
  return {{"title", printable(target_of(profile))},
          {"filter", printable(selection.filter().text())},
          {"time", is_time ? time_name(selection.filter().measure) : ""},
          {"event", selection.quantity().event},
          {"counterText", is_time ? "" : counter_text(profile, *selection.resolved().event)},
          {"eventNotes", is_time ? std::vector<std::string>() : filter_notes(selection)},
          {"hasModuleFilter", selection.hides_other_modules()},
          {"hidesFrames", selection.hides_frames()},
          {"hasWaiting", selection.has_waiting()},
          {"hasSlowerThan", selection.filter().slower_than.has_value()},
          {"whyNoCalls", selection.calls().why_blank()},
          {"slowCalls", slow_call_records(selection)},
          {"duration", to_seconds(profile.totals.duration)},
          {"wholeAmount", selection.quantity().amount(whole.sampled())},
          {"wholeWaitingSeconds", to_seconds(whole.waiting_beside)},
          {"health", health_lines(selection)},
          {"libraryNote", library_code_note(selection).value_or("")},
          {"symbolWarning", printable(symbol_warning(selection).value_or(""))},
          {"modules", module_records(selection, labels)},
          {"functions", function_records(selection, labels, kernel_entries)},
          {"places", place_records(selection, kernel_entries)},
          {"threads", std::move(threads)},
          {"processes", processes}};
}

}  // namespace prof
