#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/report/annotate_view.h"

// Which lines and instructions an annotation shows.
namespace prof {

using LineNumbers = std::set<std::uint32_t>;
using SourceLines = std::vector<std::string>;  // a null pointer to them stands for a file that was not found

// Of a function: all, unless it has long cold stretches. Of inlined code: only where it ran.
// `first_line` is where the function starts in this file, or 0.
LineNumbers lines_around_samples(const FunctionLines::File& file, const SourceLines* text, bool is_inlined,
                                 std::uint32_t first_line);
// Of a file: those near one line, or all if that is 0.
LineNumbers lines_of_file(const FunctionLines::File& file, const SourceLines* text, std::uint32_t middle);

// Some consecutive instructions of one listing.
struct Stretch {
  const Listing* listing = nullptr;
  std::vector<FunctionLines::Line> costs;  // one for each
  std::size_t first = 0;                   // its position in the listing
};

// Of each of its instructions.
std::vector<FunctionLines::Line> costs_of(const Listing& listing, const FunctionLines& lines);
// The surroundings of the hottest instructions of whole listings, the hottest first. No instruction is in two of them.
// With a `focus`, only that line's instructions are ranked, and there is no stretch if it has none.
std::vector<Stretch> hot_stretches(const std::vector<Stretch>& listings, const FunctionLines::Line& whole,
                                   const std::optional<SourceLine>& focus);

}  // namespace prof
