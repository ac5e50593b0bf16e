#pragma once

#include "core/profile/calls.h"
#include "core/store/byte_reader.h"
#include "core/store/byte_writer.h"

// The encoding of measured calls. Decoding throws Error for bad data, but does not know which frames exist.
namespace prof::store {

void encode(ByteWriter& out, const CallCounts& counts);
CallCounts decode_calls(ByteReader& in);

}  // namespace prof::store
