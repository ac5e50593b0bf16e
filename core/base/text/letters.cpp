#include "core/base/text/letters.h"

#include <algorithm>

namespace prof {
namespace {

bool continues_letter(char byte) { return (byte & 0xc0) == 0x80; }

unsigned lower_of(unsigned code) {
  const bool is_latin = code >= 0xc0 && code <= 0xde && code != 0xd7;
  if (is_latin || (code >= 0x391 && code <= 0x3ab) || (code >= 0x410 && code <= 0x42f)) return code + 0x20;
  return code >= 0x400 && code <= 0x40f ? code + 0x50 : code;
}

// By a letter's first byte. Those from U+3000 to U+DFFF are East Asian, and those past U+FFFF mostly emoji.
std::size_t width_of(char lead) {
  const auto byte = static_cast<unsigned char>(lead);
  if (continues_letter(lead)) return 0;
  return (byte >= 0xe3 && byte <= 0xed) || byte >= 0xf0 ? 2 : 1;
}

}  // namespace

std::string lower_case(std::string_view utf8) {
  std::string text(utf8);
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] >= 'A' && text[index] <= 'Z') text[index] += 'a' - 'A';
    if ((text[index] & 0xe0) != 0xc0 || !continues_letter(text[index + 1])) continue;
    const unsigned code = lower_of((text[index] & 0x1fU) << 6 | (text[index + 1] & 0x3fU));
    text[index] = static_cast<char>(0xc0 | code >> 6);
    text[index + 1] = static_cast<char>(0x80 | (code & 0x3f));
  }
  return text;
}

bool matches_glob(std::string_view text, std::string_view pattern) {
  std::size_t at = 0;
  std::size_t in_pattern = 0;
  std::size_t last_star = std::string_view::npos;
  std::size_t star_reach = 0;
  while (at < text.size()) {
    const char wanted = in_pattern < pattern.size() ? pattern[in_pattern] : '\0';
    if (wanted == '*') {
      last_star = in_pattern++;
      star_reach = at;
    } else if (in_pattern < pattern.size() && (wanted == '?' || wanted == text[at])) {
      ++in_pattern;
      ++at;
    } else if (last_star != std::string_view::npos) {
      in_pattern = last_star + 1;
      at = ++star_reach;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

std::size_t display_width(std::string_view utf8) {
  std::size_t width = 0;
  for (const char byte : utf8) width += width_of(byte);
  return width;
}

std::string cut_to_width(std::string_view utf8, std::size_t width) {
  if (display_width(utf8) <= width) return std::string(utf8);
  std::size_t room = std::max<std::size_t>(width, 1) - 1;
  std::size_t head = 0;
  for (const std::size_t for_tail = room - room * 2 / 5; room >= for_tail + width_of(utf8[head]); ++head) {
    room -= width_of(utf8[head]);
  }
  std::size_t tail = utf8.size();
  for (std::size_t index = tail; index-- > head;) {
    if (room < width_of(utf8[index])) break;
    room -= width_of(utf8[index]);
    if (!continues_letter(utf8[index])) tail = index;
  }
  return std::string(utf8.substr(0, head)).append("…").append(utf8.substr(tail));
}

}  // namespace prof
