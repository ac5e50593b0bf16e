#include "core/base/text/command_line.h"

namespace prof {
namespace {

// Backslashes are special only before a quote, where they are doubled.
std::string quoted(const std::string& argument) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : argument) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

}  // namespace

std::string windows_command_line(const std::vector<std::string>& arguments) {
  std::string line;
  for (const std::string& argument : arguments) {
    if (!line.empty()) line += ' ';
    line += argument.empty() || argument.find_first_of(" \t\n\v\"") != std::string::npos ? quoted(argument) : argument;
  }
  return line;
}

}  // namespace prof
