#include "core/store/columns.h"

#include <limits>

namespace prof::store {
namespace {

constexpr std::uint64_t return_address_flag = 1;
constexpr std::uint64_t function_start_flag = 2;
constexpr std::uint64_t inferred_caller_flag = 4;
constexpr std::uint64_t waiting_flag = 1;
constexpr int cut_reason_shift = 1;  // it is among a sample's flags
constexpr std::uint64_t cut_reason_mask = 0x1f;

// About 13 days for a sample and 36 years for a recording: real values are far below, and sums stay in range.
constexpr std::uint64_t max_weight = std::uint64_t{1} << 50;
constexpr std::uint64_t max_time = std::uint64_t{1} << 60;
constexpr std::uint64_t max_id = std::numeric_limits<std::uint32_t>::max();

// A column in which each value is written as its difference from the one before.
template <class Row, class Get>
void encode_deltas(ByteWriter& out, std::span<const Row> rows, const Get& get) {
  std::uint64_t previous = 0;
  for (const Row& row : rows) {
    const auto value = static_cast<std::uint64_t>(get(row));
    out.delta(value - previous);
    previous = value;
  }
}

template <class Row, class Field>
void decode_deltas(ByteReader& in, std::vector<Row>& rows, Field Row::* field, std::uint64_t max) {
  std::uint64_t value = 0;
  for (Row& row : rows) {
    value += in.delta();
    if (value > max) throw Error("a number is out of range");
    row.*field = static_cast<Field>(value);
  }
}

}  // namespace

void encode_frames(ByteWriter& out, std::span<const Frame> frames) {
  out.varint(frames.size());
  for (const Frame& frame : frames) out.varint(number(frame.module));
  for (const Frame& frame : frames) {
    out.varint((frame.is_return_address ? return_address_flag : 0) | (frame.function_start ? function_start_flag : 0) |
               (frame.has_inferred_caller ? inferred_caller_flag : 0));
  }
  // Frames of one function repeat its start, which then compresses away.
  for (const Frame& frame : frames) out.varint(frame.function_start.value_or(frame.address));
  for (const Frame& frame : frames) {
    if (frame.function_start) out.delta(frame.address - *frame.function_start);
  }
}

std::vector<Frame> decode_frames(ByteReader& in) {
  std::vector<Frame> frames(in.varint(max_batch_size));
  for (Frame& frame : frames) frame.module = ModuleId{in.varint32()};
  for (Frame& frame : frames) {
    const std::uint64_t flags = in.varint();
    frame.is_return_address = (flags & return_address_flag) != 0;
    frame.has_inferred_caller = (flags & inferred_caller_flag) != 0;
    if ((flags & function_start_flag) != 0) frame.function_start = 0;
  }
  for (Frame& frame : frames) frame.address = in.varint();
  for (Frame& frame : frames) {
    if (!frame.function_start) continue;
    frame.function_start = frame.address;
    frame.address += in.delta();
  }
  return frames;
}

void encode_stacks(ByteWriter& out, std::uint32_t first_id, std::span<const Stack> stacks) {
  out.varint(stacks.size());
  std::uint32_t id = first_id;
  for (const Stack& stack : stacks) out.varint(id++ - number(stack.caller));
  encode_deltas(out, stacks, [](const Stack& stack) { return stack.frame; });
}

std::vector<Stack> decode_stacks(ByteReader& in, std::uint32_t first_id) {
  std::vector<Stack> stacks(in.varint(max_batch_size));
  std::uint32_t id = first_id;
  for (Stack& stack : stacks) {
    const auto distance = static_cast<std::uint32_t>(in.varint(id));
    if (distance == 0) throw Error("a stack is its own caller");
    stack.caller = StackId{id++ - distance};
  }
  decode_deltas(in, stacks, &Stack::frame, max_id);
  return stacks;
}

void encode_samples(ByteWriter& out, std::span<const Sample> samples) {
  out.varint(samples.size());
  encode_deltas(out, samples, [](const Sample& sample) { return sample.time.count(); });
  encode_deltas(out, samples, [](const Sample& sample) { return sample.value; });
  encode_deltas(out, samples, [](const Sample& sample) { return sample.thread; });
  encode_deltas(out, samples, [](const Sample& sample) { return sample.stack; });
  for (const Sample& sample : samples)
    out.varint((sample.metric == waiting_time ? waiting_flag : 0) | number(sample.cut_reason) << cut_reason_shift);
  for (const Sample& sample : samples) out.varint(sample.joined_after);
}

std::vector<Sample> decode_samples(ByteReader& in) {
  std::vector<Sample> samples(in.varint(max_batch_size));
  decode_deltas(in, samples, &Sample::time, max_time);
  decode_deltas(in, samples, &Sample::value, max_weight);
  decode_deltas(in, samples, &Sample::thread, max_id);
  decode_deltas(in, samples, &Sample::stack, max_id);
  for (Sample& sample : samples) {
    if (is_root(sample.stack)) throw Error("a sample has no stack");
    const std::uint64_t flags = in.varint();
    sample.metric = (flags & waiting_flag) != 0 ? waiting_time : running_time;
    const auto reason = static_cast<CutReason>(flags >> cut_reason_shift & cut_reason_mask);
    sample.cut_reason = reason <= last_cut_reason ? reason : CutReason::NotRecorded;
  }
  for (Sample& sample : samples) sample.joined_after = in.varint32();
  return samples;
}

void encode_ready_times(ByteWriter& out, std::span<const ReadyTime> times) {
  out.varint(times.size());
  encode_deltas(out, times, [](const ReadyTime& ready) { return ready.time.count(); });
  encode_deltas(out, times, [](const ReadyTime& ready) { return ready.thread; });
  encode_deltas(out, times, [](const ReadyTime& ready) { return ready.length.count(); });
}

std::vector<ReadyTime> decode_ready_times(ByteReader& in) {
  std::vector<ReadyTime> times(in.varint(max_batch_size));
  decode_deltas(in, times, &ReadyTime::time, max_time);
  decode_deltas(in, times, &ReadyTime::thread, max_id);
  decode_deltas(in, times, &ReadyTime::length, max_weight);
  return times;
}

}  // namespace prof::store
