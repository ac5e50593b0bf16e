#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace prof {

// Takes a hexadecimal number, with or without 0x, and the blank after it from the front of a line.
// Nothing if the line does not start so; what is then left of the line is of no use.
inline std::optional<std::uint64_t> take_hex_field(std::string_view& line) {
  if (line.starts_with("0x")) line.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  line.remove_prefix(end - line.data());
  if (failure != std::errc() || !line.starts_with(' ')) return std::nullopt;
  line.remove_prefix(1);
  return value;
}

}  // namespace prof
