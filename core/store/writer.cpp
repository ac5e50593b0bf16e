#include "core/store/writer.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/calls/slowest_calls.h"
#include "core/store/call_records.h"
#include "core/store/columns.h"
#include "core/store/records.h"
#include "core/store/symbol_records.h"

namespace prof::store {
namespace {

template <class Value>
std::string encoded(const Value& value) {
  ByteWriter out;
  encode(out, value);
  return out.data();
}

std::string symbols_payload(ModuleId module, const ModuleSymbols& symbols) {
  ByteWriter out;
  out.varint(number(module));
  encode(out, symbols);
  if (!symbols.earlier_code.empty()) encode_earlier_code(out, symbols);
  return out.data();
}

template <class Values>
auto slice(const Values& values, std::size_t first, std::size_t count) {
  return std::span(values.begin() + static_cast<std::ptrdiff_t>(first), count);
}

}  // namespace

Writer::Writer(ByteSink& sink) : sink_(sink) {
  ByteWriter header;
  header.bytes(magic);
  header.fixed(major_version);
  header.fixed(minor_version);
  pending_ = header.data();
  flush();
}

// Adds the entries from `written` up to `size`, as chunks that each name their first ID.
template <class Encode>
void Writer::add_range(ChunkType type, std::size_t& written, std::size_t size, const Encode& encode) {
  while (written < size) {
    const std::size_t count = std::min(size - written, max_batch_size);
    ByteWriter out;
    out.varint(written);
    encode(out, written, count);
    add_chunk(type, out.data());
    written += count;
  }
}

template <class Id, class Value>
void Writer::add_changes(ChunkType type, WrittenTasks<Id, Value>& written, const Table<Id, Value>& current) {
  written.values.resize(current.size());
  written.ids.resize(current.size());
  ByteWriter entries;
  std::size_t count = 0;
  for (const Id id : current.ids()) {
    if (written.ids[id] && written.values[id] == current[id]) continue;
    if (!written.ids[id]) written.ids[id] = Id{written.count++};
    written.values[id] = current[id];
    entries.varint(number(*written.ids[id]));
    encode(entries, in_file(current[id]));
    ++count;
  }
  if (count == 0) return;
  ByteWriter out;
  out.varint(count);
  out.bytes(entries.data());
  add_chunk(type, out.data());
}

template <class Row, class Encode>
void Writer::add_batches(ChunkType type, const std::vector<Row>& rows, const Encode& encode) {
  for (std::size_t first = 0; first < rows.size(); first += max_batch_size) {
    const auto own = slice(rows, first, std::min(rows.size() - first, max_batch_size));
    std::vector<Row> batch(own.begin(), own.end());
    for (Row& row : batch) row.thread = *threads_.ids[row.thread];
    ByteWriter out;
    encode(out, batch);
    add_chunk(type, out.data());
  }
}

void Writer::append(const Profile& profile) {
  add_tables_and_samples(profile);
  add_symbols(profile, 1);
  if (calls_ != profile.calls) add_calls(profile.calls);
  flush();
}

void Writer::append_so_far(const Profile& profile) {
  constexpr std::size_t slowest_calls_so_far = 20;
  constexpr double growth_of_names = 1.25;
  add_tables_and_samples(profile);
  add_symbols(profile, growth_of_names);
  if (appends_until_calls_ > 0) --appends_until_calls_;
  // Whatever is counted comes with an interval.
  if (appends_until_calls_ == 0 && profile.calls.intervals.size() != calls_.intervals.size()) {
    appends_until_calls_ = std::exchange(appends_between_calls_, 2 * appends_between_calls_);
    CallCounts calls = profile.calls;
    for (ProbedFunction& function : calls.functions) {
      if (function.latency) SlowestCalls::trim(function.latency->slowest, slowest_calls_so_far);
    }
    add_calls(std::move(calls));
  }
  flush();
}

void Writer::renumber(const TaskIds& reused) {
  for (const ProcessId id : reused.processes) processes_.ids[id].reset();
  for (const ThreadId id : reused.threads) threads_.ids[id].reset();
}

void Writer::add_calls(CallCounts calls) {
  calls_ = std::move(calls);
  add_chunk(ChunkType::Calls, encoded(calls_));
}

void Writer::add_tables_and_samples(const Profile& profile) {
  if (info_ != profile.info) {
    info_ = profile.info;
    add_chunk(ChunkType::Info, encoded(profile.info));
  }

  // Whatever a chunk refers to is written before it, so a file that is cut anywhere has no loose ends.
  add_range(ChunkType::Modules, modules_, profile.modules.size(), [&](ByteWriter& out, auto first, auto count) {
    out.varint(count);
    for (const Module& module : slice(profile.modules, first, count)) encode(out, module);
  });
  add_range(ChunkType::Frames, frames_, profile.frames.size(),
            [&](ByteWriter& out, auto first, auto count) { encode_frames(out, slice(profile.frames, first, count)); });
  add_range(ChunkType::Stacks, stacks_, profile.stacks.size(), [&](ByteWriter& out, auto first, auto count) {
    encode_stacks(out, static_cast<std::uint32_t>(first), slice(profile.stacks, first, count));
  });
  add_changes(ChunkType::Processes, processes_, profile.processes);
  add_changes(ChunkType::Threads, threads_, profile.threads);

  add_samples(profile);
  add_batches(ChunkType::ReadyTimes, profile.ready_times, encode_ready_times);
  if (totals_ != profile.totals) {
    totals_ = profile.totals;
    add_chunk(ChunkType::Totals, encoded(totals_));
  }
}

// A 1.0 reader takes every value of a Samples chunk for nanoseconds, so events have a chunk type of their own.
void Writer::add_samples(const Profile& profile) {
  const std::size_t first_event = number(event_metric(0));
  if (profile.metrics.size() == first_event) return add_batches(ChunkType::Samples, profile.samples, encode_samples);

  if (metrics_ != profile.metrics) {
    metrics_ = profile.metrics;
    ByteWriter out;
    out.varint(metrics_.size() - first_event);
    for (const Metric& event : slice(metrics_, first_event, metrics_.size() - first_event)) encode(out, event);
    add_chunk(ChunkType::Events, out.data());
  }
  Table<MetricId, std::vector<Sample>> samples(metrics_.size());
  for (const Sample& sample : profile.samples)
    samples[is_event(sample.metric) ? sample.metric : running_time].push_back(sample);
  add_batches(ChunkType::Samples, samples[running_time], encode_samples);
  for (std::size_t index = 0; first_event + index < metrics_.size(); ++index) {
    add_batches(ChunkType::EventSamples, samples[event_metric(index)],
                [&](ByteWriter& out, std::span<const Sample> batch) {
                  out.varint(index);
                  encode_samples(out, batch);
                });
  }
}

void Writer::add_symbols(const Profile& profile, double least_growth) {
  for (const auto& [module, symbols] : profile.symbols) {
    const auto [written, is_new] = named_addresses_.try_emplace(module);
    if (!is_new && static_cast<double>(symbols.locations.size()) <= static_cast<double>(written->second) * least_growth)
      continue;
    written->second = symbols.locations.size();
    add_chunk(ChunkType::Symbols, symbols_payload(module, symbols));
  }
}

void Writer::finish() {
  add_chunk(ChunkType::End, {});
  flush();
}

void Writer::add_chunk(ChunkType type, std::string_view payload) { pending_ += encode_chunk(type, chunks_++, payload); }

void Writer::flush() {
  if (pending_.empty()) return;
  sink_.write(pending_);
  bytes_written_ += pending_.size();
  pending_.clear();
}

void append_symbols(const std::map<ModuleId, ModuleSymbols>& symbols, std::uint32_t next_sequence, ByteSink& sink) {
  for (const auto& [module, names] : symbols) {
    sink.write(encode_chunk(ChunkType::Symbols, next_sequence++, symbols_payload(module, names)));
  }
}

void write(const Profile& profile, ByteSink& sink) {
  Writer writer(sink);
  writer.append(profile);
  writer.finish();
}

}  // namespace prof::store
