#pragma once

#include "core/base/byte_reader.h"
#include "core/base/byte_writer.h"
#include "core/profile/symbols.h"
#include "core/record/symbolizer.h"

// The encoding of a module's names, for the recording and for the pipe from the child that reads debug files.
// Decoding throws Error for bad data; every ID in what it returns is valid.
namespace prof::store {

void encode(ByteWriter& out, const ModuleSymbols& symbols);
ModuleSymbols decode_symbols(ByteReader& in);
// Only a recording has this part, which follows the rest.
void encode_earlier_code(ByteWriter& out, const ModuleSymbols& symbols);
void decode_earlier_code(ByteReader& in, ModuleSymbols& symbols);

// Requests are never stored, so their encoding can change freely.
void encode(ByteWriter& out, const SymbolRequest& request);
SymbolRequest decode_symbol_request(ByteReader& in);

}  // namespace prof::store
