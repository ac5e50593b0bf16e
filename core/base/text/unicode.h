#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// All that prof knows of Unicode, one character at a time. The tables are those of LLVM's Support library. core/ may
// not include LLVM's headers, so these are defined in symbolize/unicode/, a library of its own that prof_core links.
namespace prof::unicode {

struct Character {
  char32_t code = 0;
  std::size_t size = 0;  // in bytes of UTF-8
};

// The character that the text starts with. Nothing if it is empty, or does not start with valid UTF-8.
std::optional<Character> decode(std::string_view utf8);

// The other three take only a code that decode() or fold_case() gave.
std::string encode(char32_t code);

// Simple case folding: two characters that differ only in case give the same one, which is nearly always the small one.
char32_t fold_case(char32_t code);

// The columns that it takes in a terminal: 0 for a combining mark or a joiner, 2 for most East Asian characters and
// emoji, and 1 for the rest, control codes among them.
std::size_t column_width(char32_t code);

}  // namespace prof::unicode
