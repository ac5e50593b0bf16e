#pragma once

#include <string>
#include <string_view>

namespace prof {

// A file's name as one argument of a command that the user is told to type. Double quotes work in every shell; single
// ones are used only for what sh and PowerShell would expand inside those.
inline std::string shell_word(std::string_view path) {
  const std::string word = (path.starts_with('-') ? "./" : "") + std::string(path);
  if (word.find_first_of("$`!\"") != std::string::npos && word.find('\'') == std::string::npos)
    return '\'' + word + '\'';
  return word.find_first_of(" \t'&;()<>|*?[]{}#") == std::string::npos ? word : '"' + word + '"';
}

}  // namespace prof
