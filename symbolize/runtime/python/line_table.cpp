#include "symbolize/runtime/python/line_table.h"

#include <limits>

#include "core/base/byte_reader.h"

namespace prof {
namespace {

// An entry's first byte is the only one with this bit. Below it are the entry's form, and its length less one.
constexpr unsigned entry_mark = 0x80;
constexpr unsigned same_line_form = 10;  // the lower forms are on the same line too; the next two go on by one and two
constexpr unsigned no_columns_form = 13;
constexpr unsigned no_location_form = 15;

// Six bits a byte, lowest first, with the seventh set while more follow. The result's lowest bit is its sign.
std::int64_t read_line_change(ByteReader& in) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 36; shift += 6) {
    const auto byte = in.fixed<std::uint8_t>();
    value |= std::uint64_t{byte & 0x3fU} << shift;
    if ((byte & 0x40U) != 0) continue;
    const auto size = static_cast<std::int64_t>(value / 2);
    return value % 2 == 0 ? size : -size;
  }
  throw Error("a line table has a number that is too long");
}

}  // namespace

std::uint32_t python_line_at(std::string_view line_table, std::uint32_t first_line, std::uint64_t instruction) {
  std::int64_t line = first_line;
  std::uint64_t end = 0;
  for (ByteReader in(line_table);;) {
    const unsigned byte = in.fixed<std::uint8_t>();
    if ((byte & entry_mark) == 0) continue;  // columns
    const unsigned form = byte >> 3 & 0xf;
    if (form >= no_columns_form && form != no_location_form) line += read_line_change(in);
    if (form > same_line_form && form < no_columns_form) line += form - same_line_form;
    end += (byte & 7) + 1;
    if (instruction >= end) continue;
    const bool has_line = form != no_location_form && line > 0 && line <= std::numeric_limits<std::int32_t>::max();
    return has_line ? static_cast<std::uint32_t>(line) : 0;
  }
}

}  // namespace prof
