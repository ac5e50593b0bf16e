#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/base/byte_reader.h"
#include "core/profile/module.h"

// Parts of a binary's bytes, at offsets that the binary itself gave. What lies outside is empty.
namespace prof {

inline std::string_view from(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()));
}

inline std::string_view up_to_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

// The contents of a .gnu_debuglink section, which ELF and PE share: a name, padding to four bytes, and a checksum.
inline DebugLink parse_debug_link(std::string_view section) {
  const std::string_view name = up_to_nul(section);
  ByteReader checksum(from(section, (name.size() + 4) / 4 * 4));
  if (checksum.remaining() < sizeof(DebugLink::crc)) return {};
  return {std::string(name), checksum.fixed<std::uint32_t>()};
}

}  // namespace prof
