#pragma once

#include <string>
#include <string_view>

namespace prof {

// Folds case in every script, for comparing names as Windows does; it is not for display. Bytes that are not UTF-8 stay
// as they are. The result can be longer or shorter than the text.
std::string lower_case(std::string_view utf8);

// Whether the whole text matches a pattern in which * stands for any run of bytes and ? for one.
bool matches_glob(std::string_view text, std::string_view pattern);
inline bool is_glob(std::string_view pattern) { return pattern.find_first_of("*?") != std::string_view::npos; }

// The columns that UTF-8 takes in a terminal.
std::size_t display_width(std::string_view utf8);
// At most that wide, with an ellipsis in place of its middle if it was wider.
std::string cut_to_width(std::string_view utf8, std::size_t width);

}  // namespace prof
