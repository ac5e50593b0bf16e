#include "core/base/text/printable.h"

#include <fmt/core.h>

#include "core/base/text/unicode.h"

namespace prof {
namespace {

// Unicode's Bidi_Control, with which one name can be made to look like another, and its line and paragraph separators.
bool changes_layout(char32_t code) {
  return code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// Those, and C0, DEL and C1, all of which a terminal may obey.
bool is_control_code(char32_t code) { return code < 0x20 || (code >= 0x7f && code <= 0x9f) || changes_layout(code); }

// The length of the character that the text starts with; 0 for a control code or invalid UTF-8.
std::size_t printable_length(std::string_view text) {
  if (text.front() >= ' ' && text.front() <= '~') return 1;
  const std::optional<unicode::Character> character = unicode::decode(text);
  return character && !is_control_code(character->code) ? character->size : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return result;
}

std::string printable_json(std::string_view json) {
  std::string result;
  result.reserve(json.size());
  while (!json.empty()) {
    const bool is_plain = static_cast<unsigned char>(json.front()) < 0x7f;
    const std::optional<unicode::Character> character = is_plain ? std::nullopt : unicode::decode(json);
    const std::size_t length = character ? character->size : 1;
    if (character && is_control_code(character->code)) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned>(character->code));
    } else {
      result += json.substr(0, length);
    }
    json.remove_prefix(length);
  }
  return result;
}

}  // namespace prof
