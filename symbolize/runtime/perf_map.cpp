#include "symbolize/runtime/perf_map.h"

#include <map>

#include "core/base/text/hex_field.h"
#include "core/base/text/split.h"

namespace prof {
namespace {

// The target writes the file, and a name is stored in the recording, so its length needs some bound.
constexpr std::size_t longest_name = 4096;

using EntriesByStart = std::map<std::uint64_t, SymbolTable::Entry>;

// A runtime compiles a hot function several times, to different addresses. Entries that are marked as labels are told
// apart by name alone, so all those copies make one row in a report.
void add_entry(EntriesByStart& entries, std::string name, std::uint64_t start, std::uint64_t end) {
  entries[start] = {.name = std::move(name), .start = start, .size = end - start, .is_label = true};
}

// An entry that lies only partly in the range keeps its name for the rest.
void clear_range(EntriesByStart& entries, std::uint64_t start, std::uint64_t end) {
  auto next = entries.lower_bound(start);
  if (next != entries.begin() && std::prev(next)->first + std::prev(next)->second.size > start) --next;
  while (next != entries.end() && next->first < end) {
    const SymbolTable::Entry old = std::move(next->second);
    const std::uint64_t old_end = old.start + old.size;
    next = entries.erase(next);
    if (old_end > end) add_entry(entries, old.name, end, old_end);
    if (old.start < start) add_entry(entries, old.name, old.start, start);
  }
}

}  // namespace

std::vector<SymbolTable::Entry> jit_symbols(std::string_view perf_map) {
  EntriesByStart live;
  for (std::string_view line : split(perf_map, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const std::optional<std::uint64_t> start = take_hex_field(line);
    const std::optional<std::uint64_t> size = start ? take_hex_field(line) : std::nullopt;
    if (!size || line.empty()) continue;
    const std::uint64_t end = *start + *size;
    if (end <= *start) continue;  // it is empty, or wraps around
    clear_range(live, *start, end);
    add_entry(live, std::string(line.substr(0, longest_name)), *start, end);
  }
  std::vector<SymbolTable::Entry> entries;
  entries.reserve(live.size());
  for (auto& entry : live) entries.push_back(std::move(entry.second));
  return entries;
}

}  // namespace prof
