#include "core/store/call_records.h"

#include <utility>

#include "core/store/records.h"

namespace prof::store {
namespace {

constexpr std::uint64_t largest = std::uint64_t{1} << 60;

template <class Key>
void encode_counts(ByteWriter& out, const std::map<Key, std::uint64_t>& counts) {
  out.varint(counts.size());
  for (const auto& [key, count] : counts) {
    out.varint(static_cast<std::uint64_t>(key));
    out.varint(count);
  }
}

template <class Key>
std::map<Key, std::uint64_t> decode_counts(ByteReader& in) {
  std::map<Key, std::uint64_t> counts;
  for (std::size_t left = decode_count(in); left > 0; --left) {
    const auto key = static_cast<Key>(in.varint(largest));
    counts[key] = in.varint(largest);
  }
  return counts;
}

template <class Id>
void encode_optional(ByteWriter& out, const std::optional<Id>& id) {
  out.varint(id ? std::uint64_t{number(*id)} + 1 : 0);
}

template <class Id>
std::optional<Id> decode_optional(ByteReader& in) {
  const std::uint32_t value = in.varint32();
  return value == 0 ? std::nullopt : std::optional(Id{value - 1});
}

// What version 1.2 added.
void encode_additions(ByteWriter& out, const CallCounts& counts) {
  out.varint(counts.is_timed ? 1 : 0);
  for (const CallCounts::Interval& interval : counts.intervals) {
    encode_optional(out, interval.pid);
    encode_optional(out, interval.module);
  }
  for (const ProbedFunction& function : counts.functions) {
    if (function.latency) out.varint(function.latency->inner_probes_ns);
  }
}

void decode_additions(ByteReader& in, CallCounts& counts) {
  counts.is_timed = in.varint(1) == 1;
  for (CallCounts::Interval& interval : counts.intervals) {
    interval.pid = decode_optional<Pid>(in);
    interval.module = decode_optional<ModuleId>(in);
  }
  for (ProbedFunction& function : counts.functions) {
    if (function.latency) function.latency->inner_probes_ns = in.varint();
  }
}

void encode_slowest(ByteWriter& out, const std::vector<TimedCall>& calls) {
  const auto deltas = [&](const auto& value_of) {
    std::uint64_t last = 0;
    for (const TimedCall& call : calls) {
      const auto value = static_cast<std::uint64_t>(value_of(call));
      out.delta(value - std::exchange(last, value));
    }
  };
  out.varint(calls.size());
  deltas([](const TimedCall& call) { return call.start.count(); });
  deltas([](const TimedCall& call) { return call.duration_ns; });
  deltas([](const TimedCall& call) { return number(call.tid); });
  for (const TimedCall& call : calls) out.delta(call.length.count() - call.duration_ns);
}

std::vector<TimedCall> decode_slowest(ByteReader& in) {
  const auto checked = [](std::uint64_t value) {
    if (value > largest) throw Error("a call's time is out of range");
    return value;
  };
  std::vector<TimedCall> calls(decode_count(in));
  std::uint64_t start = 0;
  std::uint64_t duration = 0;
  std::uint64_t tid = 0;
  for (TimedCall& call : calls) call.start = std::chrono::nanoseconds(checked(start += in.delta()));
  for (TimedCall& call : calls) call.duration_ns = checked(duration += in.delta());
  for (TimedCall& call : calls) call.tid = static_cast<Tid>(tid += in.delta());
  for (TimedCall& call : calls) call.length = std::chrono::nanoseconds(checked(call.duration_ns + in.delta()));
  return calls;
}

// What version 1.3 added.
void encode_single_calls(ByteWriter& out, const CallCounts& counts) {
  for (const ProbedFunction& function : counts.functions) {
    out.varint(function.dropped_timings);
    if (function.latency) encode_slowest(out, function.latency->slowest);
  }
}

void decode_single_calls(ByteReader& in, CallCounts& counts) {
  for (ProbedFunction& function : counts.functions) {
    function.dropped_timings = in.varint(largest);
    if (function.latency) function.latency->slowest = decode_slowest(in);
  }
}

}  // namespace

void encode(ByteWriter& out, const CallCounts& counts) {
  out.varint(counts.is_from_first_call ? 1 : 0);
  out.varint(counts.cost_ns);
  out.varint(counts.bias_ns);
  out.varint(counts.intervals.size());
  for (const CallCounts::Interval& interval : counts.intervals) {
    out.varint(interval.from.count());
    out.varint(interval.to.count());
  }
  out.varint(counts.functions.size());
  for (const ProbedFunction& function : counts.functions) {
    out.varint(number(function.entry));
    out.string(function.skip_reason);
    out.varint(function.calls);
    encode_counts(out, function.callers);
    out.varint(function.latency ? 1 : 0);
    if (!function.latency) continue;
    encode_counts(out, function.latency->buckets);
    out.varint(function.latency->total_ns);
    out.varint(function.latency->longest_ns);
  }
  encode_additions(out, counts);
  encode_single_calls(out, counts);
}

CallCounts decode_calls(ByteReader& in) {
  CallCounts counts{
      .is_from_first_call = in.varint(1) == 1, .cost_ns = in.varint(largest), .bias_ns = in.varint(largest)};
  for (std::size_t left = decode_count(in); left > 0; --left) {
    counts.intervals.push_back(
        {std::chrono::nanoseconds(in.varint(largest)), std::chrono::nanoseconds(in.varint(largest))});
  }
  for (std::size_t left = decode_count(in); left > 0; --left) {
    ProbedFunction function{FrameId{in.varint32()}, decode_text(in), in.varint(largest), decode_counts<FrameId>(in)};
    if (in.varint(1) == 1) function.latency = Latency{decode_counts<std::uint64_t>(in), in.varint(), in.varint()};
    counts.is_timed = counts.is_timed || function.latency;
    counts.functions.push_back(std::move(function));
  }
  if (!in.at_end()) decode_additions(in, counts);
  if (!in.at_end()) decode_single_calls(in, counts);
  return counts;
}

}  // namespace prof::store
