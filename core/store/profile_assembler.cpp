#include "core/store/profile_assembler.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "core/store/call_records.h"
#include "core/store/columns.h"
#include "core/store/limits.h"
#include "core/store/records.h"
#include "core/store/symbol_records.h"

namespace prof::store {
namespace {

constexpr const char* lost_name = "[lost]";
constexpr std::uint32_t no_id = std::numeric_limits<std::uint32_t>::max();

// Fillers for the gaps that lost chunks leave. finish() gives them real IDs to refer to.
constexpr Frame lost_frame{ModuleId{no_id}};
constexpr Stack lost_stack{truncated_root, FrameId{no_id}};
Module lost_module() { return {.path = lost_name}; }
Metric lost_event() { return {"lost", Unit::Count}; }
Process lost_process() { return {.name = lost_name}; }
Thread lost_thread() { return {ProcessId{no_id}, Tid{}, lost_name}; }

// Points every reference beyond the end of a table at one entry that stands for all that was lost.
template <class Id, class Value>
class Mender {
 public:
  Mender(Table<Id, Value>& table, Value lost) : table_(table), defined_(table.size()), lost_(std::move(lost)) {}

  void mend(Id& id) {
    if (number(id) < defined_) return;
    if (table_.size() == defined_) table_.add(lost_);
    id = static_cast<Id>(defined_);
  }

 private:
  Table<Id, Value>& table_;
  std::size_t defined_;
  Value lost_;
};

}  // namespace

ProfileAssembler::ProfileAssembler(std::uint64_t file_size, const std::vector<Chunk>& chunks)
    : missing_allowance_(std::min<std::uint64_t>(2 * file_size + max_batch_size, 1 << 26)) {
  // A vector that grew would need room for its samples twice.
  constexpr std::size_t least_bytes_a_sample = 6;
  std::size_t most_samples = 0;
  for (const Chunk& chunk : chunks) {
    if (chunk.type == ChunkType::Samples || chunk.type == ChunkType::EventSamples)
      most_samples += std::min(chunk.payload_size / least_bytes_a_sample, max_batch_size);
  }
  profile_.samples.reserve(most_samples);
}

template <class Id, class Value>
Value& ProfileAssembler::entry(Table<Id, Value>& table, std::uint64_t id, const Value& lost) {
  if (id >= table.size()) {
    const std::uint64_t missing = id - table.size();
    if (missing > missing_allowance_ || id >= no_id) throw Error("an ID is out of range");
    missing_allowance_ -= missing;
    table.resize(id + 1, lost);
  }
  return table[static_cast<Id>(id)];
}

template <class Id, class Value>
void ProfileAssembler::place(Table<Id, Value>& table, std::uint64_t first, std::vector<Value> values,
                             const Value& lost) {
  if (first < table.size()) throw Error("an ID is defined twice");
  for (Value& value : values) entry(table, first++, lost) = std::move(value);
}

template <class Row, class Length>
void ProfileAssembler::add_times(std::vector<Row>& all, const std::vector<Row>& more, Length length) {
  constexpr Nanoseconds max_total_weight{std::int64_t{1} << 62};
  Nanoseconds total = total_weight_;
  for (const Row& row : more) {
    total += std::invoke(length, row);
    if (total > max_total_weight) throw Error("the samples add up to more than a century");
  }
  total_weight_ = total;
  all.insert(all.end(), more.begin(), more.end());
}

void ProfileAssembler::add_event_samples(MetricId metric, std::vector<Sample> samples) {
  std::int64_t total = event_totals_[metric];
  for (Sample& sample : samples) {
    sample.metric = metric;
    total += sample.value;
    if (total > max_event_total) throw Error("an event's samples add up to more than any machine counts");
  }
  entry(profile_.metrics, number(metric), lost_event());
  event_totals_[metric] = total;
  profile_.samples.insert(profile_.samples.end(), samples.begin(), samples.end());
}

bool ProfileAssembler::add(ChunkType type, std::string_view payload) {
  try {
    decode(type, payload);
    return true;
  } catch (const OverLimit&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

void ProfileAssembler::decode(ChunkType type, std::string_view payload) {
  ByteReader in(payload);
  switch (type) {
    case ChunkType::Info:
      profile_.info = decode_info(in);
      break;
    case ChunkType::Totals:
      profile_.totals = decode_totals(in);
      break;
    case ChunkType::Modules: {
      const std::uint32_t first = in.varint32();
      std::vector<Module> modules(in.varint(max_batch_size));
      std::ranges::generate(modules, [&] { return decode_module(in); });
      place(profile_.modules, first, std::move(modules), lost_module());
      break;
    }
    case ChunkType::Frames: {
      const std::uint32_t first = in.varint32();
      place(profile_.frames, first, decode_frames(in), lost_frame);
      break;
    }
    case ChunkType::Stacks: {
      const std::uint32_t first = in.varint32();
      place(profile_.stacks, first, decode_stacks(in, first), lost_stack);
      break;
    }
    case ChunkType::Processes:
      for (std::size_t left = decode_count(in); left > 0; --left) {
        const std::uint32_t id = in.varint32();
        entry(profile_.processes, id, lost_process()) = decode_process(in);
      }
      break;
    case ChunkType::Threads:
      for (std::size_t left = decode_count(in); left > 0; --left) {
        const std::uint32_t id = in.varint32();
        entry(profile_.threads, id, lost_thread()) = decode_thread(in);
      }
      break;
    case ChunkType::Samples:
      add_times(profile_.samples, decode_samples(in), &Sample::duration);
      break;
    case ChunkType::Events: {
      std::vector<Metric> events(in.varint(max_events));
      std::ranges::generate(events, [&] { return decode_event(in); });
      for (std::size_t index = 0; index < events.size(); ++index)
        entry(profile_.metrics, number(event_metric(index)), lost_event()) = std::move(events[index]);
      break;
    }
    case ChunkType::EventSamples: {
      const MetricId metric = event_metric(in.varint(max_events - 1));
      add_event_samples(metric, decode_samples(in));
      break;
    }
    case ChunkType::ReadyTimes:
      add_times(profile_.ready_times, decode_ready_times(in), &ReadyTime::length);
      break;
    case ChunkType::Symbols: {
      const ModuleId module{in.varint32()};
      ModuleSymbols symbols = decode_symbols(in);
      if (!in.at_end()) decode_earlier_code(in, symbols);
      if (number(module) < profile_.modules.size()) profile_.symbols[module] = std::move(symbols);
      break;
    }
    case ChunkType::Calls:
      profile_.calls = decode_calls(in);
      break;
    case ChunkType::End:
      break;
  }
}

void ProfileAssembler::check_depths() const {
  Table<StackId, std::uint32_t> depths(profile_.stacks.size());
  for (const StackId id : profile_.stacks.ids()) {
    if (!is_root(id)) depths[id] = depths[profile_.stacks[id].caller] + 1;
    if (depths[id] > max_stored_depth)
      throw OverLimit(fmt::format("it has a stack of over {} frames", max_stored_depth));
  }
}

Profile ProfileAssembler::finish() && {
  check_depths();
  Mender stacks(profile_.stacks, lost_stack);
  Mender threads(profile_.threads, lost_thread());
  for (Sample& sample : profile_.samples) {
    stacks.mend(sample.stack);
    threads.mend(sample.thread);
  }
  for (ReadyTime& ready : profile_.ready_times) threads.mend(ready.thread);
  Mender processes(profile_.processes, lost_process());
  for (const ThreadId id : profile_.threads.ids()) processes.mend(profile_.threads[id].process);
  Mender frames(profile_.frames, lost_frame);
  for (const StackId id : profile_.stacks.ids()) {
    if (!is_root(id)) frames.mend(profile_.stacks[id].frame);
  }
  for (ProbedFunction& function : profile_.calls.functions) {
    frames.mend(function.entry);
    std::erase_if(function.callers, [&](const auto& caller) { return number(caller.first) >= profile_.frames.size(); });
  }
  Mender modules(profile_.modules, lost_module());
  for (const FrameId id : profile_.frames.ids()) modules.mend(profile_.frames[id].module);
  return std::move(profile_);
}

}  // namespace prof::store
