#include "symbolize/debug_info/symbol_table.h"

#include <algorithm>
#include <tuple>

#include "symbolize/debug_info/demangle.h"

namespace prof {

SymbolTable::SymbolTable(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::erase_if(entries_, [](const Entry& entry) { return entry.size == 0 || entry.name.empty(); });
  // Of equal aliases, the one that people call has the fewest underscores in front: `malloc`, not `__libc_malloc`.
  const auto order = [](const Entry& entry) {
    return std::tuple(entry.start, entry.rank, entry.name.find_first_not_of('_'), std::string_view(entry.name));
  };
  std::sort(entries_.begin(), entries_.end(), [&](const Entry& left, const Entry& right) {
    return left.start != right.start ? left.start < right.start : order(left) < order(right);
  });
  const auto aliases = std::ranges::unique(entries_, {}, &Entry::start);
  entries_.erase(aliases.begin(), aliases.end());

  std::uint64_t reach = 0;
  for (const Entry& entry : entries_) {
    reach = std::max(reach, entry.start + entry.size);
    reach_.push_back(reach);
  }
}

const SymbolTable::Entry* SymbolTable::find(std::uint64_t address) const {
  std::size_t count = std::ranges::upper_bound(entries_, address, {}, &Entry::start) - entries_.begin();
  for (; count > 0 && reach_[count - 1] > address; --count) {
    const Entry& entry = entries_[count - 1];
    if (address - entry.start < entry.size) return &entry;
  }
  return nullptr;
}

std::vector<FoundLocation> SymbolTable::lookup(std::uint64_t address) {
  const Entry* entry = find(address);
  if (!entry) return {};
  // The pieces of one label are one row. Real namesakes, such as static functions, are told apart by address.
  return {{.function = {.name = demangle(entry->name),
                        .key = entry->is_label ? "" : std::to_string(entry->start),
                        .start = entry->start,
                        .size = entry->size,
                        .is_label = entry->is_label}}};
}

std::vector<std::uint64_t> SymbolTable::function_addresses() {
  std::vector<std::uint64_t> addresses;
  for (const Entry& entry : entries_) {
    if (!entry.is_label) addresses.push_back(entry.start);
  }
  return addresses;
}

}  // namespace prof
