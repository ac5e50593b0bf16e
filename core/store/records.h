#pragma once

#include "core/base/byte_reader.h"
#include "core/base/byte_writer.h"
#include "core/profile/profile.h"

// The encoding of the things that a recording has few of. Each is prefixed with its length, so that a later minor
// version can add fields at its end. Decoding throws Error for bad data.
namespace prof::store {

void encode(ByteWriter& out, const RecordingInfo& info);
void encode(ByteWriter& out, const RecordingTotals& totals);
void encode(ByteWriter& out, const Module& module);
void encode(ByteWriter& out, const Process& process);
void encode(ByteWriter& out, const Thread& thread);
void encode(ByteWriter& out, const Metric& event);

RecordingInfo decode_info(ByteReader& in);
RecordingTotals decode_totals(ByteReader& in);
Module decode_module(ByteReader& in);
Process decode_process(ByteReader& in);
Thread decode_thread(ByteReader& in);
Metric decode_event(ByteReader& in);

// The length of a list. Throws OverLimit before memory is taken for too many items.
std::size_t decode_count(ByteReader& in);
std::string decode_text(ByteReader& in);
void encode_strings(ByteWriter& out, const std::vector<std::string>& strings);
std::vector<std::string> decode_strings(ByteReader& in);

}  // namespace prof::store
