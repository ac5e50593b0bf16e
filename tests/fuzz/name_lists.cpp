// The kernel's symbols, and the shortening and matching of the names in them.

#include <cstdlib>

#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "core/query/name_match.h"
#include "symbolize/debug_info/listed_names.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  const std::unique_ptr<NameSource> symbols = read_kernel_symbols(std::string(bytes));
  std::vector<FoundFunction> entries;
  for (const std::uint64_t address : symbols ? symbols->function_addresses() : std::vector<std::uint64_t>()) {
    for (const FoundLocation& found : symbols->lookup(address)) entries.push_back(found.function);
  }
  std::vector<std::string_view> names;
  names.reserve(entries.size());
  for (const FoundFunction& entry : entries) names.push_back(entry.name);
  const std::vector<std::string> labels = distinct_short_names(names);
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (!is_abbreviation(labels[index], names[index])) std::abort();
  }
  for (const FoundFunction& entry : entries) {
    base_name(entry.name);
    printable(short_name(entry.name));
    cut_to_width(entry.name, entry.size % 80);
    match_function(entries.front().name, entry.name);
    match_module(entries.front().name, entry.name);
  }
}
