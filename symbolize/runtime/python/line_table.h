#pragma once

#include <cstdint>
#include <string_view>

namespace prof {

// The line of an instruction, by the co_linetable of CPython 3.11 and later. Instructions are counted in code units of
// two bytes. It is 0 for one that has no line. Throws Error for a table that is damaged, or ends before that.
std::uint32_t python_line_at(std::string_view line_table, std::uint32_t first_line, std::uint64_t instruction);

}  // namespace prof
