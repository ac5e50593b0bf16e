#include "symbolize/debug_info/listed_names.h"

#include <algorithm>

#include "core/base/text/hex_field.h"
#include "core/base/text/split.h"

namespace prof {

std::vector<SymbolTable::Entry> kernel_symbols(std::string_view list) {
  std::vector<std::pair<std::uint64_t, std::string_view>> symbols;
  for (std::string_view line : split(list, '\n')) {
    const std::optional<std::uint64_t> address = take_hex_field(line);
    if (address > 0 && line.size() > 2) symbols.emplace_back(*address, line);
  }
  std::ranges::stable_sort(symbols, {}, &std::pair<std::uint64_t, std::string_view>::first);

  // The symbol after a module's last is in another module, far away, so the distance to it is no size.
  constexpr std::uint64_t longest_function = 1 << 20;
  std::vector<SymbolTable::Entry> entries;
  for (std::size_t next = 1; next < symbols.size(); ++next) {
    const auto& [start, rest] = symbols[next - 1];
    const std::uint64_t size = std::min(symbols[next].first - start, longest_function);
    const bool is_code = std::string_view("tTwW").find(rest.front()) != std::string_view::npos;
    if (is_code && size > 0) entries.push_back({std::string(rest.substr(2, rest.find('\t') - 2)), start, size});
  }
  return entries;
}

}  // namespace prof
