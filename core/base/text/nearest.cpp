#include "core/base/text/nearest.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/text/letters.h"

namespace prof {
namespace {

// The edits that it takes to find the word somewhere in the text.
std::size_t edits_to_find(std::string_view word, std::string_view text) {
  std::vector<std::size_t> row(text.size() + 1);
  for (std::size_t letter = 0; letter < word.size(); ++letter) {
    std::size_t diagonal = std::exchange(row[0], letter + 1);
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::size_t best = std::min({diagonal + (word[letter] == text[at] ? 0 : 1), row[at] + 1, row[at + 1] + 1});
      diagonal = std::exchange(row[at + 1], best);
    }
  }
  return *std::ranges::min_element(row);
}

}  // namespace

std::vector<std::size_t> nearest(std::string_view typed, const std::vector<std::string>& candidates,
                                 std::size_t count) {
  constexpr std::size_t longest = 200;
  const std::string word = lower_case(typed.substr(0, longest));
  std::vector<std::size_t> edits(candidates.size());
  // Past a third of its letters, one candidate is no more like it than another.
  std::ranges::transform(candidates, edits.begin(), [&](const std::string& candidate) {
    return std::min(edits_to_find(word, lower_case(candidate.substr(0, longest))), word.size() / 3 + 2);
  });
  std::vector<std::size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return edits[index]; });
  order.resize(std::min(count, order.size()));
  return order;
}

std::size_t choose(std::string_view what, std::string_view typed, const std::vector<std::string>& choices) {
  if (const auto found = std::ranges::find(choices, typed); found != choices.end()) return found - choices.begin();
  std::string list;
  for (const std::size_t index : nearest(typed, choices, choices.size()))
    list += (list.empty() ? "" : ", ") + choices[index];
  throw Error(typed.empty() ? fmt::format("no {} was given", what) : fmt::format("there is no {} '{}'", what, typed),
              "choose from: " + list, ErrorKind::Usage);
}

}  // namespace prof
