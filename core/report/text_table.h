#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace prof {

struct TextStyle {
  std::optional<std::size_t> width;  // nothing when the text must never be cut
  bool colour = false;
  bool full_names = false;
};

enum class Tone : std::uint8_t { Plain, Dim, Bold, Hot, Good };

std::string in_tone(std::string_view text, Tone tone, const TextStyle& style);
// One line of prose, made printable, and wrapped if the style has a width.
std::string paragraph(std::string_view text, const TextStyle& style, Tone tone = Tone::Plain);

// Columns that line up. Cells may hold any bytes: they are made printable.
class TextTable {
 public:
  enum class Kind : std::uint8_t {
    Number,
    Text,
    Name,  // gives way when the table is too wide
  };
  struct Column {
    std::string title;
    Kind kind = Kind::Number;
  };

  // An indent is ASCII that goes before the last cell of a row, such as a tree's blanks and marks. Where the cell is
  // too wide, the cut is made in the text after it, so that the rows still line up.
  explicit TextTable(std::vector<Column> columns, std::string title_indent = {})
      : columns_(std::move(columns)), title_indent_(std::move(title_indent)) {}

  void add(std::vector<std::string> cells, Tone tone = Tone::Plain, std::string indent = {});
  // A line of its own, which sets no column's width.
  void add_line(std::string_view text, Tone tone = Tone::Dim);

  std::string render(const TextStyle& style) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Tone tone = Tone::Plain;
    std::string indent;
    bool is_line = false;

    std::string_view indent_of(std::size_t column) const {
      return column + 1 == cells.size() ? indent : std::string_view();
    }
  };

  Row title_row() const;
  std::vector<std::size_t> widths(const TextStyle& style) const;

  std::vector<Column> columns_;
  std::string title_indent_;
  std::vector<Row> rows_;
};

}  // namespace prof
