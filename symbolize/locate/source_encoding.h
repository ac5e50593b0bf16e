#pragma once

#include <string>
#include <string_view>

namespace prof {

// A source file's bytes as valid UTF-8, without a byte order mark. Debug information does not say how the file was
// encoded, so it is taken for the first of these that decodes:
//   1. UTF-16, if it starts with a byte order mark or one of its first two bytes is zero;
//   2. UTF-8;
//   3. Latin-1, in which any bytes are valid.
std::string source_as_utf8(std::string_view bytes);

}  // namespace prof
