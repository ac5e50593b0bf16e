#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace prof::platform {

struct SourceText {
  std::vector<std::string> lines;  // UTF-8, without their ends. A byte that did not decode is in its place, as \xNN
  std::string encoding;            // that it was read in
  bool has_byte_order_mark = false;
  std::size_t first_bad_line = 0;  // the first with such a byte or a NUL, counted from 1; 0 if there is none
};

// A byte order mark overrides `encoding`. Nothing is guessed. Throws Error if the system does not know the encoding.
SourceText decode_source(std::string_view bytes, const std::string& encoding);

// Throws the same Error.
void check_source_encoding(const std::string& encoding);

}  // namespace prof::platform
