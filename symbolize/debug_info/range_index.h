#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace prof {

// Finds the range that holds an address. Ranges may nest or overlap; the one that starts last wins.
template <class Value>
class RangeIndex {
 public:
  struct Range {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    Value value;
    std::uint64_t reach = 0;  // the furthest end of the ranges up to this one
  };

  void add(std::uint64_t start, std::uint64_t end, Value value) {
    if (start < end) ranges_.push_back({start, end, std::move(value)});
  }

  // Call it after the last add(). Of ranges with one start, the first that was added wins.
  void seal() {
    std::ranges::reverse(ranges_);
    std::ranges::stable_sort(ranges_, {}, &Range::start);
    std::uint64_t reach = 0;
    for (Range& range : ranges_) range.reach = reach = std::max(reach, range.end);
  }

  const Range* find(std::uint64_t address) const {
    auto range = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
    while (range != ranges_.begin() && std::prev(range)->reach > address) {
      --range;
      if (address < range->end) return &*range;
    }
    return nullptr;
  }

  const std::vector<Range>& ranges() const { return ranges_; }

 private:
  std::vector<Range> ranges_;
};

}  // namespace prof
