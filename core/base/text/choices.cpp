#include "core/base/text/choices.h"

namespace prof {

std::string word_list(const std::vector<std::string>& words, std::string_view conjunction,
                      std::string_view default_word) {
  std::string list;
  for (const std::string& word : words) {
    if (&word != &words.front()) list += &word == &words.back() ? ' ' + std::string(conjunction) + ' ' : ", ";
    list += word;
    if (word == default_word) list += " (default)";
  }
  return list;
}

}  // namespace prof
