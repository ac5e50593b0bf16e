#pragma once

#include <string>
#include <string_view>

namespace prof {

// The text with `end` in place of each CR LF, LF and lone CR.
inline std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\r\n")) continue;
    result += text[at] == '\r' || text[at] == '\n' ? end : text.substr(at, 1);
  }
  return result;
}

}  // namespace prof
