#pragma once

#include <span>
#include <vector>

#include "core/base/byte_reader.h"
#include "core/base/byte_writer.h"
#include "core/profile/profile.h"

// The encoding of the things that a recording has many of: a count, then one column for each field, which
// compresses far better than rows do. A later minor version can add columns at the end.
// Decoding throws Error for bad data, but does not know which IDs exist.
namespace prof::store {

void encode_frames(ByteWriter& out, std::span<const Frame> frames);
void encode_stacks(ByteWriter& out, std::uint32_t first_id, std::span<const Stack> stacks);
// They are all of time, or all of one event, which the columns do not name.
void encode_samples(ByteWriter& out, std::span<const Sample> samples);
void encode_ready_times(ByteWriter& out, std::span<const ReadyTime> times);

std::vector<Frame> decode_frames(ByteReader& in);
std::vector<Stack> decode_stacks(ByteReader& in, std::uint32_t first_id);
std::vector<Sample> decode_samples(ByteReader& in);
std::vector<ReadyTime> decode_ready_times(ByteReader& in);

// The most entries that one chunk holds.
inline constexpr std::size_t max_batch_size = 1 << 16;

}  // namespace prof::store
