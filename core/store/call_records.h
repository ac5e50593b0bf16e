#pragma once

#include "core/base/byte_reader.h"
#include "core/base/byte_writer.h"
#include "core/profile/calls.h"

// The encoding of measured calls. Decoding throws Error for bad data, but does not know which frames exist.
namespace prof::store {

void encode(ByteWriter& out, const CallCounts& counts);
CallCounts decode_calls(ByteReader& in);

}  // namespace prof::store
