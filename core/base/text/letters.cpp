#include "core/base/text/letters.h"

#include <algorithm>
#include <vector>

#include "core/base/text/unicode.h"

namespace prof {
namespace {

// Nearly all names are ASCII, and a report handles very many, so these functions do not ask the library about that.
bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
char ascii_lower_case(char byte) { return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte; }

struct Extent {
  std::size_t bytes = 1;
  std::size_t columns = 1;
};

// Of the character that the text starts with. A byte that is not UTF-8 counts as a character of one column.
Extent first_extent(std::string_view text) {
  const std::optional<unicode::Character> character = is_ascii(text.front()) ? std::nullopt : unicode::decode(text);
  return character ? Extent{character->size, unicode::column_width(character->code)} : Extent{};
}

// The pieces that the text may be cut between: each character, with the combining marks that follow it.
std::vector<Extent> uncuttable_pieces(std::string_view text) {
  std::vector<Extent> pieces;
  while (!text.empty()) {
    const Extent next = first_extent(text);
    if (next.columns == 0 && !pieces.empty()) {
      pieces.back().bytes += next.bytes;
    } else {
      pieces.push_back(next);
    }
    text.remove_prefix(next.bytes);
  }
  return pieces;
}

// As many of the pieces, from the first on, as fit in that many columns.
template <class Iterator>
Extent longest_run(Iterator piece, const Iterator& end, std::size_t columns) {
  Extent run{0, 0};
  for (; piece != end && run.columns + piece->columns <= columns; ++piece) {
    run.bytes += piece->bytes;
    run.columns += piece->columns;
  }
  return run;
}

}  // namespace

std::string lower_case(std::string_view utf8) {
  std::string text;
  text.reserve(utf8.size());
  while (!utf8.empty()) {
    const std::optional<unicode::Character> character = is_ascii(utf8.front()) ? std::nullopt : unicode::decode(utf8);
    if (character) {
      text += unicode::encode(unicode::fold_case(character->code));
    } else {
      text += ascii_lower_case(utf8.front());
    }
    utf8.remove_prefix(character ? character->size : 1);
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
      at += wanted == '?' ? first_extent(text.substr(at)).bytes : 1;
    } else if (last_star != std::string_view::npos) {
      in_pattern = last_star + 1;
      at = star_reach += first_extent(text.substr(star_reach)).bytes;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

std::size_t display_width(std::string_view utf8) {
  std::size_t width = 0;
  while (!utf8.empty()) {
    const Extent next = first_extent(utf8);
    width += next.columns;
    utf8.remove_prefix(next.bytes);
  }
  return width;
}

std::string cut_to_width(std::string_view utf8, std::size_t width) {
  if (display_width(utf8) <= width) return std::string(utf8);
  const std::vector<Extent> pieces = uncuttable_pieces(utf8);
  const std::size_t room = std::max<std::size_t>(width, 1) - 1;  // beside the ellipsis
  // The end of a qualified name or a path says more than its start, so the start gets only two fifths of the room.
  const Extent head = longest_run(pieces.begin(), pieces.end(), room * 2 / 5);
  const Extent tail = longest_run(pieces.rbegin(), pieces.rend(), room - head.columns);
  return std::string(utf8.substr(0, head.bytes)).append("…").append(utf8.substr(utf8.size() - tail.bytes));
}

}  // namespace prof
