#include "core/store/symbol_records.h"

#include <algorithm>
#include <utility>

#include "core/store/records.h"

namespace prof::store {
namespace {

void encode_file_id(ByteWriter& out, std::optional<SourceFileId> file) { out.varint(file ? number(*file) + 1 : 0); }

std::optional<SourceFileId> decode_file_id(ByteReader& in, const ModuleSymbols& symbols) {
  const std::uint64_t value = in.varint(symbols.files.size());
  if (value == 0) return std::nullopt;
  return static_cast<SourceFileId>(value - 1);
}

void encode_verdict(ByteWriter& out, const ModuleSymbols& symbols) {
  ByteWriter record;
  record.varint(number(symbols.status));
  record.string(symbols.source);
  record.varint(symbols.tried.size());
  for (const FailedAttempt& attempt : symbols.tried) {
    record.string(attempt.path);
    record.string(attempt.reason);
  }
  record.string(symbols.advice);
  record.varint(symbols.built_unix_seconds);
  record.varint(symbols.lists_every_function ? 1 : 0);
  out.string(record.data());
}

void decode_verdict(ByteReader& in, ModuleSymbols& symbols) {
  ByteReader record(in.string());
  symbols.status = static_cast<SymbolStatus>(record.varint(number(SymbolStatus::Missing)));
  symbols.source = decode_text(record);
  for (std::size_t left = decode_count(record); left > 0; --left) {
    symbols.tried.push_back({decode_text(record), decode_text(record)});
  }
  symbols.advice = decode_text(record);
  symbols.built_unix_seconds = static_cast<std::int64_t>(record.varint());
  symbols.lists_every_function = record.varint(1) == 1;
}

void encode_files(ByteWriter& out, const ModuleSymbols& symbols) {
  out.varint(symbols.files.size());
  for (const SourceFile& file : symbols.files) {
    out.string(file.path);
    out.varint(number(file.checksum_kind));
    out.string(file.checksum);
  }
}

void decode_files(ByteReader& in, ModuleSymbols& symbols) {
  for (std::size_t left = decode_count(in); left > 0; --left) {
    symbols.files.add(
        {decode_text(in), static_cast<ChecksumKind>(in.varint(number(ChecksumKind::Sha256))), decode_text(in)});
  }
}

void encode_functions(ByteWriter& out, const ModuleSymbols& symbols) {
  out.varint(symbols.symbols.size());
  for (const Symbol& symbol : symbols.symbols) out.string(symbol.name);
  std::uint64_t previous_start = 0;
  for (const Symbol& symbol : symbols.symbols) {
    encode_file_id(out, symbol.file);
    out.varint(symbol.line);
    out.delta(symbol.start - previous_start);
    previous_start = symbol.start;
    out.varint(symbol.size);
    out.varint(symbol.is_label ? 1 : 0);
    encode_strings(out, symbol.folded_with);
  }
}

void decode_functions(ByteReader& in, ModuleSymbols& symbols) {
  for (std::size_t left = decode_count(in); left > 0; --left) symbols.symbols.add({decode_text(in)});
  std::uint64_t start = 0;
  for (const SymbolId id : symbols.symbols.ids()) {
    Symbol& symbol = symbols.symbols[id];
    symbol.file = decode_file_id(in, symbols);
    symbol.line = in.varint32();
    start += in.delta();
    symbol.start = start;
    symbol.size = in.varint();
    symbol.is_label = (in.varint() & 1) != 0;
    symbol.folded_with = decode_strings(in);
  }
}

void encode_locations(ByteWriter& out, const ModuleSymbols& symbols) {
  out.varint(symbols.locations.size());
  std::uint64_t previous_address = 0;
  for (const auto& [address, chain] : symbols.locations) {
    out.varint(address - previous_address);
    previous_address = address;
  }
  std::uint64_t previous_symbol = 0;
  for (const auto& [address, chain] : symbols.locations) {
    out.varint(chain.size());
    for (const Location& location : chain) {
      out.delta(number(location.symbol) - previous_symbol);
      previous_symbol = number(location.symbol);
      encode_file_id(out, location.file);
      out.varint(location.line);
    }
  }
}

void decode_locations(ByteReader& in, ModuleSymbols& symbols) {
  std::uint64_t address = 0;
  for (std::size_t left = decode_count(in); left > 0; --left) {
    address += in.varint();
    symbols.locations.try_emplace(symbols.locations.end(), address);
  }
  std::uint64_t symbol = 0;
  for (auto& entry : symbols.locations) {
    std::vector<Location>& chain = entry.second;
    for (std::size_t left = decode_count(in); left > 0; --left) {
      symbol += in.delta();
      if (symbol >= symbols.symbols.size()) throw Error("an address has a function that is not listed");
      chain.push_back({static_cast<SymbolId>(symbol), decode_file_id(in, symbols), in.varint32()});
    }
    if (chain.empty()) throw Error("a named address has no function");
  }
}

}  // namespace

void encode(ByteWriter& out, const ModuleSymbols& symbols) {
  encode_verdict(out, symbols);
  encode_files(out, symbols);
  encode_functions(out, symbols);
  encode_locations(out, symbols);
}

ModuleSymbols decode_symbols(ByteReader& in) {
  ModuleSymbols symbols;
  decode_verdict(in, symbols);
  decode_files(in, symbols);
  decode_functions(in, symbols);
  decode_locations(in, symbols);
  return symbols;
}

void encode_earlier_code(ByteWriter& out, const ModuleSymbols& symbols) {
  out.varint(symbols.earlier_code.size());
  std::uint64_t previous_address = 0;
  for (const auto& [address, history] : symbols.earlier_code) {
    out.varint(address - std::exchange(previous_address, address));
    out.varint(history.size());
    Nanoseconds previous_time{};
    for (const auto& [until, location] : history) {
      out.varint((until - std::exchange(previous_time, until)).count());
      out.varint(number(location.symbol));
      encode_file_id(out, location.file);
      out.varint(location.line);
    }
  }
}

void decode_earlier_code(ByteReader& in, ModuleSymbols& symbols) {
  std::uint64_t address = 0;
  for (std::size_t addresses = decode_count(in); addresses > 0; --addresses) {
    address += in.varint();
    std::vector<EarlierCode> history(decode_count(in));
    Nanoseconds time{};
    for (EarlierCode& code : history) {
      time += Nanoseconds(in.varint((Nanoseconds::max() - time).count()));
      const std::uint64_t symbol = in.varint();
      if (symbol >= symbols.symbols.size()) throw Error("an address has a function that is not listed");
      code = {time, {static_cast<SymbolId>(symbol), decode_file_id(in, symbols), in.varint32()}};
    }
    symbols.earlier_code[address] = std::move(history);
  }
}

void encode(ByteWriter& out, const SymbolRequest& request) {
  encode(out, request.module);
  const HeldFiles& held = request.held;
  for (const std::string* text : {&held.binary, &held.root, &held.advice}) out.string(*text);
  encode_strings(out, request.symbol_paths);
  encode_strings(out, request.program_folders);
  for (const auto* list : {&request.addresses, &request.function_starts}) {
    out.varint(list->size());
    for (const std::uint64_t address : *list) out.varint(address);
  }
  out.varint(request.function_list_limit);
  for (const bool flag : {request.is_named, request.is_hurried, request.is_offline}) out.varint(flag ? 1 : 0);
  out.varint(number(request.depth));
  out.varint(held.debug_copies.size());
  for (const auto& [original, copy] : held.debug_copies) {
    out.string(original);
    out.string(copy);
  }
}

SymbolRequest decode_symbol_request(ByteReader& in) {
  SymbolRequest request{
      decode_module(in), {decode_text(in), decode_text(in), decode_text(in)}, decode_strings(in), decode_strings(in)};
  for (auto* list : {&request.addresses, &request.function_starts}) {
    list->resize(decode_count(in));
    std::ranges::generate(*list, [&] { return in.varint(); });
  }
  request.function_list_limit = in.varint();
  for (bool* flag : {&request.is_named, &request.is_hurried, &request.is_offline}) *flag = in.varint(1) == 1;
  request.depth = static_cast<ReadingDepth>(in.varint(number(ReadingDepth::Exports)));
  for (std::size_t left = decode_count(in); left > 0; --left)
    request.held.debug_copies.insert({decode_text(in), decode_text(in)});
  return request;
}

}  // namespace prof::store
