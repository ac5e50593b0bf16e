#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

namespace prof {

// The entries, largest value first.
template <class Key, class Value>
std::vector<std::pair<Key, Value>> ranked(const std::map<Key, Value>& values) {
  std::vector<std::pair<Key, Value>> entries(values.begin(), values.end());
  std::ranges::stable_sort(entries, std::greater(), &std::pair<Key, Value>::second);
  return entries;
}

}  // namespace prof
