#pragma once

#include <fmt/core.h>

#include <sstream>
#include <string>
#include <string_view>

// Machine code is written in tests as a listing shows it: "48 89 e5".
namespace prof::test {

inline std::string from_hex(const std::string& listing) {
  std::string bytes;
  std::istringstream in(listing);
  for (unsigned byte = 0; in >> std::hex >> byte;) bytes += static_cast<char>(byte);
  return bytes;
}

inline std::string to_hex(std::string_view bytes) {
  std::string listing;
  for (const char byte : bytes)
    listing += fmt::format("{}{:02x}", listing.empty() ? "" : " ", static_cast<unsigned char>(byte));
  return listing;
}

}  // namespace prof::test
