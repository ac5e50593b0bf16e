#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/text/nearest.h"

namespace prof {

// "text (default), csv or json", for the conjunction "or" and the default word "text".
std::string word_list(const std::vector<std::string>& words, std::string_view conjunction,
                      std::string_view default_word = {});

// The words that an option accepts, each with what it means. Parsing, help and completion all read this one list.
template <class Meaning>
class Choices {
 public:
  // `what` names one of them in an error: "there is no WHAT 'typed'".
  Choices(std::string_view what, std::initializer_list<std::pair<std::string_view, Meaning>> choices) : what_(what) {
    for (const auto& [word, meaning] : choices) {
      words_.emplace_back(word);
      meanings_.push_back(meaning);
    }
  }

  // Throws a usage Error that lists the words, nearest first.
  Meaning parse(std::string_view typed) const { return meanings_[choose(what_, typed, words_)]; }

  const std::vector<std::string>& words() const { return words_; }
  // For help: "text (default), csv or json".
  std::string listed(std::string_view default_word = {}) const { return word_list(words_, "or", default_word); }

 private:
  std::string what_;
  std::vector<std::string> words_;
  std::vector<Meaning> meanings_;
};

}  // namespace prof
