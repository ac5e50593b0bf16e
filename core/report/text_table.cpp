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

// A tree's indentation is not part of the name, and is never cut.
std::string fitted(const std::string& cell, std::size_t width) {
  const std::size_t indent = std::min(cell.find_first_not_of(" *\\:0123456789"), cell.size());
  if (indent + 4 > width) return cut_to_width(cell, width);
  return cell.substr(0, indent) + cut_to_width(std::string_view(cell).substr(indent), width - indent);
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

void TextTable::add(std::vector<std::string> cells, Tone tone) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back({std::move(cells), tone});
}

void TextTable::add_line(std::string_view text, Tone tone) { rows_.push_back({{std::string(text)}, tone, true}); }

std::vector<std::size_t> TextTable::widths(const TextStyle& style) const {
  std::vector<std::size_t> widths;
  widths.reserve(columns_.size());
  for (const Column& column : columns_) widths.push_back(display_width(column.title));
  for (const Row& row : rows_) {
    for (std::size_t index = 0; !row.is_line && index < widths.size(); ++index) {
      widths[index] = std::max(widths[index], display_width(row.cells[index]));
    }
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
      const std::string cell = fitted(row.cells[index], room[index]);
      const std::size_t padding = room[index] - display_width(cell);
      if (columns_[index].kind == Kind::Number) line.append(padding, ' ');
      line += cell;
      if (index + 1 < room.size()) line.append(gap + (columns_[index].kind == Kind::Number ? 0 : padding), ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text.append(in_tone(line, row.tone, style)) += '\n';
  };
  Row titles{.tone = Tone::Bold};
  for (const Column& column : columns_) titles.cells.push_back(column.title);
  add_row(titles);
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
