#include "core/store/call_records.h"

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
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto key = static_cast<Key>(in.varint(largest));
    counts[key] = in.varint(largest);
  }
  return counts;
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
}

CallCounts decode_calls(ByteReader& in) {
  CallCounts counts{
      .is_from_first_call = in.varint(1) == 1, .cost_ns = in.varint(largest), .bias_ns = in.varint(largest)};
  for (std::size_t left = in.count(); left > 0; --left) {
    counts.intervals.push_back(
        {std::chrono::nanoseconds(in.varint(largest)), std::chrono::nanoseconds(in.varint(largest))});
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    ProbedFunction function{FrameId{in.varint32()}, decode_text(in), in.varint(largest), decode_counts<FrameId>(in)};
    if (in.varint(1) == 1) function.latency = Latency{decode_counts<std::uint64_t>(in), in.varint(), in.varint()};
    counts.functions.push_back(std::move(function));
  }
  return counts;
}

}  // namespace prof::store
