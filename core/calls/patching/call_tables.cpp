#include "core/calls/patching/call_tables.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace prof {
namespace {

constexpr std::size_t cache_line = 64;

// Only the pages that are used take memory, though Windows charges them all to its commit limit.
constexpr std::size_t counting_cells_per_function = 128;
constexpr std::size_t timing_cells_per_function = 512;
constexpr std::size_t fewest_cells = 1 << 15;
constexpr std::size_t most_cells = 1 << 20;
// Two threads share cells only if their IDs are equal modulo this.
constexpr unsigned fewest_shards = 16;
constexpr unsigned most_shards = 256;

std::size_t cell_count(const CallTables::Shape& shape) {
  const std::size_t each = shape.times_calls ? timing_cells_per_function : counting_cells_per_function;
  return std::clamp(std::bit_ceil(shape.functions * each), fewest_cells, most_cells);
}

// The tables' offsets.
struct Layout {
  explicit Layout(const CallTables::Shape& shape)
      : cells(functions + (shape.functions * sizeof(stubs::FunctionTotals) / cache_line + 1) * cache_line),
        used_cells(cells + cell_count(shape) * sizeof(stubs::Cell)),
        timing(used_cells + cell_count(shape) * sizeof(std::uint32_t)),
        end(timing + (shape.times_calls ? sizeof(stubs::Timing) : 0)) {}

  static constexpr std::size_t functions = cache_line;
  std::size_t cells;
  std::size_t used_cells;
  std::size_t timing;
  std::size_t end;
};

template <class Word>
Word load(Word& shared) {
  return std::atomic_ref(shared).load(std::memory_order_acquire);
}

template <class Word>
void store(Word& shared, std::type_identity_t<Word> value) {
  std::atomic_ref(shared).store(value, std::memory_order_release);
}

std::uint64_t take_word(std::uint64_t& shared) { return load(shared) == 0 ? 0 : std::atomic_ref(shared).exchange(0); }

// The inverse of bucket_of in stub_routines.c.
std::uint64_t shortest_in_bucket(std::uint64_t bucket) {
  constexpr std::uint64_t most_dropped_bits = 58;
  const std::uint64_t dropped_bits =
      std::min(std::max<std::uint64_t>(bucket / stubs::BucketsPerDoubling, 1) - 1, most_dropped_bits);
  return (bucket - dropped_bits * stubs::BucketsPerDoubling) << dropped_bits;
}

Latency& latency_of(SiteReading& reading) { return reading.latency ? *reading.latency : reading.latency.emplace(); }

}  // namespace

std::size_t CallTables::Shape::size() const { return Layout(*this).end; }

CallTables::CallTables(const Shape& shape, char* memory)
    : shape_(shape),
      totals_(reinterpret_cast<stubs::Totals*>(memory)),
      functions_(reinterpret_cast<stubs::FunctionTotals*>(memory + Layout::functions)),
      cells_(reinterpret_cast<stubs::Cell*>(memory + Layout(shape).cells)),
      used_cells_(reinterpret_cast<std::uint32_t*>(memory + Layout(shape).used_cells)),
      timing_(shape.times_calls ? reinterpret_cast<stubs::Timing*>(memory + Layout(shape).timing) : nullptr) {
  reset_thresholds();
}

void CallTables::describe(stubs::Settings& settings, std::uint64_t address) const {
  const Layout layout(shape_);
  settings.totals = address;
  settings.functions = address + Layout::functions;
  settings.cells = address + layout.cells;
  settings.used_cells = address + layout.used_cells;
  settings.timing = address + layout.timing;
  settings.cell_mask = cell_count(shape_) - 1;
  settings.shard_mask = std::clamp(std::bit_ceil(2 * shape_.cpus), fewest_shards, most_shards) - 1;
}

void CallTables::reset_thresholds() {
  for (std::size_t function = 0; timing_ && function < shape_.functions; ++function)
    store(functions_[function].slow_threshold_ns, SlowestCalls::shortest_ns);
}

void CallTables::drain(TickClock& clock) {
  if (!timing_) return;
  std::uint64_t place = load(timing_->slow_calls_read);
  for (int count = 0; count < stubs::SlowCallRoom; ++count, ++place) {
    stubs::SlowCall& shared = timing_->slow_calls[place % stubs::SlowCallRoom];
    if (load(shared.sequence) != place + 1) break;
    const stubs::SlowCall call = shared;
    if (call.function >= shape_.functions) continue;
    // The end first, as it is the more recent.
    const TimePoint end = clock.time_of(call.end_ticks);
    const TimePoint start = std::min(clock.time_of(call.start_ticks), end);
    slowest_.add(call.function, {start.time_since_epoch(), end - start, call.duration_ns, Tid{call.thread}});
    store(functions_[call.function].slow_threshold_ns, slowest_.threshold_ns(call.function));
  }
  store(timing_->slow_calls_read, place);
}

std::vector<SiteReading> CallTables::take(TickClock& clock, AddressRange code, std::uint64_t load_bias) {
  drain(clock);
  std::vector<SiteReading> readings(shape_.functions);
  for (std::size_t function = 0; function < readings.size(); ++function) {
    readings[function].calls = take_word(functions_[function].calls_without_cell);
    readings[function].dropped_timings = take_word(functions_[function].dropped_timings);
  }
  const std::size_t cells = cell_count(shape_);
  const std::size_t used = std::min<std::size_t>(load(totals_->used_cell_count), cells);
  for (std::size_t place = 0; place < used; ++place) {
    if (const std::uint32_t index = load(used_cells_[place]) - 1; index < cells)
      read_cell(cells_[index], readings, code, load_bias);
  }
  for (auto& [function, calls] : slowest_.take()) {
    if (std::optional<Latency>& latency = readings[function].latency) latency->slowest = std::move(calls);
  }
  reset_thresholds();
  return readings;
}

void CallTables::read_cell(stubs::Cell& cell, std::vector<SiteReading>& readings, AddressRange code,
                           std::uint64_t load_bias) {
  const std::uint64_t key = load(cell.key);
  const std::uint64_t function = key % (1 << stubs::FunctionBits);
  const std::uint64_t subject = key >> stubs::FunctionBits;
  const std::uint64_t count = take_word(cell.count);
  const std::uint64_t total_ns = take_word(cell.total_ns);
  if (function >= readings.size() || subject == 0 || (count == 0 && total_ns == 0)) return;

  SiteReading& reading = readings[function];
  if (subject >= stubs::LowestReturnAddress) {
    reading.calls += count;
    // The call is just before its return address, which can be the first byte past the code.
    const bool is_own = code.contains(subject - load_bias - 1);
    (is_own ? reading.own_callers[subject - load_bias] : reading.other_callers[subject]) += count;
  } else if (subject == stubs::InnerProbesSubject) {
    latency_of(reading).inner_probes_ns += total_ns;
  } else {
    Latency& latency = latency_of(reading);
    latency.buckets[shortest_in_bucket(subject - 1)] += count;
    latency.total_ns += total_ns;
    latency.longest_ns = std::max(latency.longest_ns, take_word(cell.longest_ns));
  }
}

void CallTables::forget_open_calls() {
  if (!timing_) return;
  for (stubs::ThreadSet& set : timing_->sets) {
    for (std::uint32_t& owner : set.owners) store(owner, 0);
  }
}

}  // namespace prof
