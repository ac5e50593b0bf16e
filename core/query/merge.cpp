#include "core/query/merge.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/calls/call_tally.h"
#include "core/profile/count_notes.h"
#include "core/profile/latency.h"
#include "core/query/events.h"

namespace prof {

ModuleId Merger::module_for(Module module) {
  // Generated code is never shared, even with a process of another recording that had the same key.
  if (auto* jit = std::get_if<JitOrigin>(&module.origin))
    jit->process_key = fmt::format("{}/{}", parts_, jit->process_key);
  for (const ModuleId id : result_.modules.ids()) {
    const Module& known = result_.modules[id];
    if (known.kind() == module.kind() && module.has_binary() && is_same_build(known, module) &&
        lower_case(known.name()) == lower_case(module.name()))
      return id;
  }
  return interner_.intern(module);
}

void Merger::add(const Profile& part, const std::string& origin) {
  const Nanoseconds start = result_.totals.duration;
  Table<ModuleId, ModuleId> modules;
  for (const Module& module : part.modules) modules.add(module_for(module));
  for (const auto& [module, symbols] : part.symbols) add_names(names_[modules[module]], symbols);
  Table<FrameId, FrameId> frames;
  for (Frame frame : part.frames) {
    frame.module = modules[frame.module];
    frames.add(interner_.intern(frame));
  }
  Table<StackId, StackId> stacks;
  for (const StackId id : part.stacks.ids()) {
    stacks.add(is_root(id) ? id
                           : interner_.intern(Stack{stacks[part.stacks[id].caller], frames[part.stacks[id].frame]}));
  }
  Table<ProcessId, ProcessId> processes;
  for (const Process& process : part.processes) processes.add(result_.processes.add(process));
  Table<ThreadId, ThreadId> threads;
  for (const Thread& thread : part.threads)
    threads.add(result_.threads.add({processes[thread.process], thread.tid, thread.name}));

  const Table<MetricId, MetricId> metrics = add_events(part);

  Nanoseconds end = start + part.totals.duration;
  for (Sample sample : part.samples) {
    sample.value = scaled_value(part, sample);
    sample.metric = metrics[sample.metric];
    sample.time += start;
    sample.thread = threads[sample.thread];
    sample.stack = stacks[sample.stack];
    end = std::max(end, sample.time);
    result_.samples.push_back(sample);
  }
  for (const ReadyTime& ready : part.ready_times)
    result_.ready_times.push_back({ready.time + start, threads[ready.thread], ready.length});
  // Probes come out just after sampling has ended, and a call from then must not claim the next part's samples.
  for (const ProbedFunction& function : part.calls.functions) {
    if (!function.latency) continue;
    for (const TimedCall& call : function.latency->slowest) end = std::max(end, start + call.start + call.length);
  }
  add_calls(part, modules, frames);
  add_totals(part, origin);
  result_.totals.duration = end;
}

// The result's scale stays 1, as each part's own is applied to its samples.
Table<MetricId, MetricId> Merger::add_events(const Profile& part) {
  Table<MetricId, MetricId> ids;
  for (const MetricId own : part.metrics.ids()) {
    if (!is_event(own)) {
      ids.add(own);
      continue;
    }
    const Metric& event = part.metrics[own];
    const MetricId id = find_event(result_, event.name).value_or(static_cast<MetricId>(result_.metrics.size()));
    if (number(id) == result_.metrics.size()) result_.metrics.add({event.name, Unit::Count, event.period, 0});
    Metric& sum = result_.metrics[id];
    if (sum.period != event.period) sum.period.reset();
    sum.counted = sum.counted && event.counted ? std::optional(*sum.counted + *event.counted) : std::nullopt;
    sum.counted_share = std::min(sum.counted_share, event.counted_share);
    sum.throttled += event.throttled;
    sum.has_skid = sum.has_skid || event.has_skid;
    ++parts_with_event_[id];
    ids.add(id);
  }
  return ids;
}

void Merger::add_names(Names& names, const ModuleSymbols& part) {
  ModuleSymbols& all = names.symbols;
  const bool is_better = part.status < all.status || all.source.empty();
  if (is_better)
    std::tie(all.status, all.source, all.tried, all.advice, all.built_unix_seconds) =
        std::tie(part.status, part.source, part.tried, part.advice, part.built_unix_seconds);
  all.lists_every_function = all.lists_every_function || part.lists_every_function;

  Table<SourceFileId, SourceFileId> files;
  for (const SourceFile& file : part.files) {
    const auto [entry, is_new] = names.files.try_emplace(file.path);
    files.add(is_new ? entry->second = all.files.add(file) : entry->second);
  }
  Table<SymbolId, SymbolId> symbols;
  for (Symbol symbol : part.symbols) {
    const std::string declaration = symbol.size == 0 && symbol.file
                                        ? fmt::format("{}:{}", file_name_of(part.files[*symbol.file].path), symbol.line)
                                        : "";
    if (symbol.file) symbol.file = files[*symbol.file];
    const auto [entry, is_new] = names.functions.try_emplace({symbol.name, symbol.start, declaration});
    if (is_new) entry->second = all.symbols.add(symbol);
    if (symbol.file) all.symbols[entry->second] = symbol;
    symbols.add(entry->second);
  }
  for (auto [address, chain] : part.locations) {
    for (Location& location : chain) {
      location.symbol = symbols[location.symbol];
      if (location.file) location.file = files[*location.file];
    }
    if (is_better || !all.locations.contains(address)) all.locations[address] = std::move(chain);
  }
}

void Merger::add_totals(const Profile& part, const std::string& origin) {
  RecordingInfo& info = result_.info;
  RecordingTotals& totals = result_.totals;
  if (parts_++ == 0) {
    info = part.info;
    totals.cpu_clock = CpuTime{};
  }
  for (const std::string& name : part.info.named_modules) {
    if (std::ranges::find(info.named_modules, name) == info.named_modules.end()) info.named_modules.push_back(name);
  }
  info.command.clear();
  info.target = fmt::format("{} merged recordings", parts_);
  info.rate_hz = std::min(info.rate_hz, part.info.rate_hz);
  info.covers_kernel = info.covers_kernel && part.info.covers_kernel;
  info.covers_waiting = info.covers_waiting || part.info.covers_waiting;
  info.covers_ready = info.covers_ready && part.info.covers_ready;
  if (info.sampler != part.info.sampler) info.sampler = "mixed";
  totals.paused += part.totals.paused;
  totals.lost_samples += part.totals.lost_samples;
  totals.lost_event_samples += part.totals.lost_event_samples;
  if (totals.cpu_clock && part.totals.cpu_clock) {
    totals.cpu_clock = *totals.cpu_clock + *part.totals.cpu_clock;
  } else {
    totals.cpu_clock.reset();
  }
  constexpr std::size_t most_notes = 20;
  for (const auto list : {&RecordingTotals::notes, &RecordingTotals::caveats}) {
    for (const std::string& note : part.totals.*list) {
      if ((totals.*list).size() < most_notes) (totals.*list).push_back(fmt::format("{}: {}", origin, note));
    }
  }
}

void Merger::add_calls(const Profile& part, const Table<ModuleId, ModuleId>& modules,
                       const Table<FrameId, FrameId>& frames) {
  if (part.calls.functions.empty()) return;
  calls_.is_from_first_call = part.calls.is_from_first_call && (parts_with_calls_ == 0 || calls_.is_from_first_call);
  if (parts_with_calls_++ == 0) calls_.bias_ns = part.calls.bias_ns;
  if (part.calls.is_timed) ++timed_parts_;
  calls_.cost_ns = std::max(calls_.cost_ns, part.calls.cost_ns);
  for (CallCounts::Interval interval : part.calls.intervals) {
    interval.from += result_.totals.duration;
    // Probes come out just after sampling has ended, which here is when the next part begins.
    interval.to = std::min(interval.to, part.totals.duration) + result_.totals.duration;
    if (interval.module && number(*interval.module) < modules.size()) interval.module = modules[*interval.module];
    calls_.intervals.push_back(interval);
  }
  for (const ProbedFunction& function : part.calls.functions) {
    ProbedFunction& sum = probed_[frames[function.entry]];
    sum.entry = frames[function.entry];
    sum.calls += function.calls;
    if (!function.skip_reason.empty()) sum.skip_reason = function.skip_reason;
    for (const auto& [caller, calls] : function.callers) sum.callers[frames[caller]] += calls;
    sum.dropped_timings += function.dropped_timings;
    if (!function.latency) continue;
    Latency latency = with_bias(*function.latency, part.calls.bias_ns, calls_.bias_ns);
    for (TimedCall& call : latency.slowest) call.start += result_.totals.duration;
    add_latency(sum.latency ? *sum.latency : sum.latency.emplace(), latency);
  }
}

void Merger::finish_latencies() {
  CallCounts& counts = result_.calls;
  counts.is_timed = timed_parts_ > 0 && timed_parts_ == parts_;
  if (counts.is_timed) return limit_slowest_calls(counts.functions);
  counts.bias_ns = 0;
  for (ProbedFunction& function : counts.functions) {
    function.latency.reset();
    function.dropped_timings = 0;
  }
  if (timed_parts_ > 0)
    result_.totals.notes.emplace_back("latencies were left out, because only some of the recordings had them");
}

void Merger::finish() {
  for (auto& [module, names] : names_) result_.symbols[module] = std::move(names.symbols);
  for (const auto& [event, parts] : parts_with_event_) {
    if (parts == parts_) continue;
    const std::string note =
        fmt::format("only {} of the {} merged recordings sampled {}, so it covers less than their time does", parts,
                    parts_, result_.metrics[event].name);
    result_.totals.notes.push_back(note);
    result_.totals.caveats.insert(result_.totals.caveats.begin(), note);
  }
  if (parts_with_calls_ == parts_) {
    result_.calls = calls_;
    for (auto& entry : probed_) result_.calls.functions.push_back(std::move(entry.second));
    finish_latencies();
  } else if (parts_with_calls_ > 0) {
    result_.totals.notes.push_back(fmt::format("{}, because only some of the recordings had them", counts_left_out));
  }
}

}  // namespace prof
