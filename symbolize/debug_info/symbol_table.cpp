#include "symbolize/debug_info/symbol_table.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "symbolize/debug_info/demangle.h"

namespace prof {
namespace {

// Whether two names at one address were written as one function, such as `malloc` and `__GI___libc_malloc`, or `open`
// and `open64`, and not merged by the linker. A symbol table does not say, so this goes by the spelling.
bool are_aliases(std::string_view left, std::string_view right) {
  const auto stem = [](std::string_view name) {
    name = name.substr(0, std::min(name.find('@'), name.find(" (.")));
    if (name.ends_with(".localalias")) name.remove_suffix(std::string_view(".localalias").size());
    if (name.ends_with("64")) name.remove_suffix(2);
    return name.substr(std::min(name.find_first_not_of('_'), name.size()));
  };
  if (left.size() < right.size()) std::swap(left, right);
  return stem(left) == stem(right) || (left.starts_with('_') && stem(left).ends_with(stem(right)));
}

std::string shown_name(const SymbolTable::Entry& entry) {
  return entry.kind.empty() ? demangle(entry.name) : demangle(entry.name).append(" [").append(entry.kind) + ']';
}

}  // namespace

SymbolTable::SymbolTable(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::erase_if(entries_, [](const Entry& entry) { return entry.size == 0 || entry.name.empty(); });
  // Of equal aliases, the one that people call has the fewest underscores in front: `malloc`, not `__libc_malloc`.
  const auto order = [](const Entry& entry) {
    return std::tuple(entry.start, entry.rank, entry.name.find_first_not_of('_'), std::string_view(entry.name));
  };
  std::sort(entries_.begin(), entries_.end(), [&](const Entry& left, const Entry& right) {
    return left.start != right.start ? left.start < right.start : order(left) < order(right);
  });
  for (Entry& entry : std::exchange(entries_, {})) {
    (!entries_.empty() && entries_.back().start == entry.start ? aliases_ : entries_).push_back(std::move(entry));
  }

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

FoundFunction SymbolTable::function_of(const Entry& entry, std::string_view preferred) const {
  const Entry* with_entry = entry.entry == 0 ? nullptr : find(entry.entry);
  const Entry& first = with_entry ? *with_entry : entry;
  // The pieces of one label are one row. Real namesakes, such as static functions, are told apart by address.
  FoundFunction function{.name = shown_name(entry),
                         .key = entry.is_label ? "" : std::to_string(first.start),
                         .start = first.start,
                         .size = first.size,
                         .is_label = entry.is_label};
  for (const Entry& alias : std::ranges::equal_range(aliases_, entry.start, {}, &Entry::start)) {
    std::string name = shown_name(alias);
    const auto is_alias_of = [&](const std::string& other) { return are_aliases(name, other); };
    if (alias.rank > Entry::last_rank_of_own_code || is_alias_of(function.name) ||
        std::ranges::any_of(function.folded_with, is_alias_of)) {
      continue;
    }
    if (alias.name == preferred) std::swap(name, function.name);
    function.folded_with.push_back(std::move(name));
  }
  return function;
}

std::vector<FoundLocation> SymbolTable::lookup(std::uint64_t address) {
  const Entry* entry = find(address);
  if (!entry) return {};
  return {{function_of(*entry)}};
}

std::vector<std::uint64_t> SymbolTable::function_addresses() {
  std::vector<std::uint64_t> addresses;
  for (const Entry& entry : entries_) {
    if (!entry.is_label) addresses.push_back(entry.start);
  }
  return addresses;
}

}  // namespace prof
