#include "core/record/address_space.h"

#include <algorithm>
#include <iterator>

namespace prof {

void AddressSpace::map(Mapping mapping) {
  if (mapping.start >= mapping.end) return;
  unmap(mapping.start, mapping.end);
  const auto place = std::ranges::upper_bound(mappings_, mapping.start, {}, &Mapping::start);
  mappings_.insert(place, std::move(mapping));
}

void AddressSpace::unmap(std::uint64_t start, std::uint64_t end) {
  ++version_;
  const auto first = std::ranges::upper_bound(mappings_, start, {}, &Mapping::end);
  const auto last = std::ranges::lower_bound(mappings_, end, {}, &Mapping::start);
  if (start >= end || first >= last) return;

  std::vector<Mapping> remains;
  if (first->start < start) remains.push_back({first->start, start, first->file_offset, first->source});
  if (const Mapping& tail = *std::prev(last); tail.end > end) {
    remains.push_back({end, tail.end, tail.file_offset + (end - tail.start), tail.source});
  }
  mappings_.insert(mappings_.erase(first, last), remains.begin(), remains.end());
}

const Mapping* AddressSpace::find(std::uint64_t address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->contains(address) ? &*found : nullptr;
}

}  // namespace prof
