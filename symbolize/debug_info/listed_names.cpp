#include "symbolize/debug_info/listed_names.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "core/base/text/split.h"

namespace prof {
namespace {

// The number, and the blank after it.
std::optional<std::uint64_t> take_hex(std::string_view& line) {
  if (line.starts_with("0x")) line.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  line.remove_prefix(end - line.data());
  if (failure != std::errc() || !line.starts_with(' ')) return std::nullopt;
  line.remove_prefix(1);
  return value;
}

}  // namespace

std::vector<SymbolTable::Entry> kernel_symbols(std::string_view list) {
  std::vector<std::pair<std::uint64_t, std::string_view>> symbols;
  for (std::string_view line : split(list, '\n')) {
    const std::optional<std::uint64_t> address = take_hex(line);
    if (address > 0 && line.size() > 2) symbols.emplace_back(*address, line);
  }
  std::ranges::stable_sort(symbols, {}, &std::pair<std::uint64_t, std::string_view>::first);

  constexpr std::uint64_t longest_function = 1 << 20;  // the last symbol of a module is followed by a void
  std::vector<SymbolTable::Entry> entries;
  for (std::size_t next = 1; next < symbols.size(); ++next) {
    const auto& [start, rest] = symbols[next - 1];
    const std::uint64_t size = std::min(symbols[next].first - start, longest_function);
    const bool is_code = std::string_view("tTwW").find(rest.front()) != std::string_view::npos;
    if (is_code && size > 0) entries.push_back({std::string(rest.substr(2, rest.find('\t') - 2)), start, size});
  }
  return entries;
}

std::vector<SymbolTable::Entry> jit_symbols(std::string_view list) {
  constexpr std::size_t longest_name = 4096;
  std::map<std::uint64_t, SymbolTable::Entry> live;
  for (std::string_view line : split(list, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const std::optional<std::uint64_t> start = take_hex(line);
    const std::optional<std::uint64_t> size = start ? take_hex(line) : std::nullopt;
    if (!size || *start + *size <= *start || line.empty()) continue;
    const std::uint64_t end = *start + *size;

    // What remains of the entries that it overlaps keeps their names.
    auto old = live.lower_bound(*start);
    if (old != live.begin() && std::prev(old)->first + std::prev(old)->second.size > *start) --old;
    while (old != live.end() && old->first < end) {
      SymbolTable::Entry entry = std::move(old->second);
      old = live.erase(old);
      if (entry.start + entry.size > end) live[end] = {entry.name, end, entry.start + entry.size - end, 0, true};
      if (entry.start < *start) live[entry.start] = {entry.name, entry.start, *start - entry.start, 0, true};
    }
    // As labels, the several compilations of one function are one row.
    live[*start] = {std::string(line.substr(0, longest_name)), *start, *size, 0, true};
  }
  std::vector<SymbolTable::Entry> entries;
  entries.reserve(live.size());
  for (auto& entry : live) entries.push_back(std::move(entry.second));
  return entries;
}

}  // namespace prof
