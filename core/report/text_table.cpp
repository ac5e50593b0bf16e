#include "core/report/text_table.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "core/base/text/split.h"
#include "core/profile/ids.h"

namespace prof {
namespace {

constexpr std::size_t gap = 2;

// The indent stays whole, unless that would leave next to nothing of the text.
std::string fitted(std::string_view indent, const std::string& text, std::size_t width) {
  constexpr std::size_t least_text_columns = 4;
  if (indent.size() + least_text_columns > width) return cut_to_width(std::string(indent) + text, width);
  return std::string(indent) + cut_to_width(text, width - indent.size());
}

}  // namespace

std::string in_tone(std::string_view text, Tone tone, const TextStyle& style) {
  constexpr std::array codes{"", "\x1b[2m", "\x1b[1m", "\x1b[31m", "\x1b[32m"};
  if (!style.colour || tone == Tone::Plain) return std::string(text);
  return std::string(codes[number(tone)]).append(text).append("\x1b[0m");
}

std::string paragraph(std::string_view text, const TextStyle& style, Tone tone) {
  const std::string safe = printable(text);
  std::string wrapped;
  std::size_t column = 0;
  bool is_first = true;
  for (const std::string_view word : split(safe, ' ')) {
    const std::size_t width = display_width(word);
    if (style.width && column > 8 && column + 1 + width > *style.width) {
      wrapped += "\n ";
      column = 1;
    }
    if (!std::exchange(is_first, false)) {
      wrapped += ' ';
      ++column;
    }
    wrapped += word;
    column += width;
  }
  return in_tone(wrapped, tone, style) + '\n';
}

void TextTable::add(std::vector<std::string> cells, Tone tone, std::string indent) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back({std::move(cells), tone, std::move(indent)});
}

void TextTable::add_line(std::string_view text, Tone tone) {
  rows_.push_back({.cells = {std::string(text)}, .tone = tone, .is_line = true});
}

TextTable::Row TextTable::title_row() const {
  Row titles{.tone = Tone::Bold, .indent = title_indent_};
  for (const Column& column : columns_) titles.cells.push_back(column.title);
  return titles;
}

std::vector<std::size_t> TextTable::widths(const TextStyle& style) const {
  std::vector<std::size_t> widths(columns_.size());
  const auto make_room_for = [&](const Row& row) {
    for (std::size_t index = 0; index < widths.size(); ++index)
      widths[index] = std::max(widths[index], row.indent_of(index).size() + display_width(row.cells[index]));
  };
  make_room_for(title_row());
  for (const Row& row : rows_) {
    if (!row.is_line) make_room_for(row);
  }
  if (!style.width) return widths;
  // The last column holds the names that matter most, so it keeps three times the room of any other.
  constexpr std::size_t narrowest = 8;
  const auto slack = [&](std::size_t index) {
    const bool can_give = columns_[index].kind == Kind::Name && widths[index] > narrowest;
    return can_give ? widths[index] * (index + 1 == widths.size() ? 1 : 3) : 0;
  };
  for (std::size_t all = std::accumulate(widths.begin(), widths.end(), gap * (widths.size() - 1)); all > *style.width;
       --all) {
    std::size_t widest = 0;
    for (std::size_t index = 1; index < widths.size(); ++index) widest = slack(index) > slack(widest) ? index : widest;
    if (slack(widest) == 0) break;
    --widths[widest];
  }
  return widths;
}

std::string TextTable::render(const TextStyle& style) const {
  const std::vector<std::size_t> room = widths(style);
  std::string text;
  const auto add_row = [&](const Row& row) {
    std::string line;
    for (std::size_t index = 0; index < room.size(); ++index) {
      const std::string cell = fitted(row.indent_of(index), row.cells[index], room[index]);
      const std::size_t padding = room[index] - display_width(cell);
      if (columns_[index].kind == Kind::Number) line.append(padding, ' ');
      line += cell;
      if (index + 1 < room.size()) line.append(gap + (columns_[index].kind == Kind::Number ? 0 : padding), ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text.append(in_tone(line, row.tone, style)) += '\n';
  };
  add_row(title_row());
  for (const Row& row : rows_) {
    if (row.is_line) {
      text += paragraph(row.cells.front(), style, row.tone);
    } else {
      add_row(row);
    }
  }
  return text;
}

}  // namespace prof
