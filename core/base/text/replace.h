#pragma once

#include <string>
#include <string_view>

namespace prof {

// The text with each `old`, which must not be empty, replaced.
inline std::string replaced(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(old)) != std::string_view::npos; text.remove_prefix(at + old.size()))
    result.append(text.substr(0, at)).append(replacement);
  return result.append(text);
}

}  // namespace prof
