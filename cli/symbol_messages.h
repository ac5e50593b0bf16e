#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/byte_writer.h"

// What ChildSymbolizer and its children say to each other: a kind, a 64-bit size, and that many bytes.
namespace prof::cli {

inline constexpr const char* resolve_command_name = "internal-resolve";

enum class SymbolMessage : char {
  // To the child, which answers each before it reads the next. The last two hold a SymbolRequest.
  UnreachableServer = 'u',  // also from the child; it has no answer
  Prepare = 'w',
  Resolve = 'r',
  // From the child.
  Progress = 'p',
  Answer = 'a',  // to Resolve, it holds the ModuleSymbols
};

inline constexpr std::size_t message_header_size = sizeof(SymbolMessage) + sizeof(std::uint64_t);

inline std::string encode_message(SymbolMessage kind, std::string_view body) {
  ByteWriter out;
  out.fixed(kind);
  out.fixed(std::uint64_t{body.size()});
  out.bytes(body);
  return out.data();
}

}  // namespace prof::cli
