// Something for a real compiler to work on.

#include <regex>
#include <string>

bool contains(const std::string& text, const std::string& pattern) {
  return std::regex_search(text, std::regex(pattern));
}
