// The kernel's symbols, and the shortening and matching of the names in them.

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
  for (const FoundFunction& entry : entries) {
    printable(short_name(entry.name));
    cut_to_width(entry.name, entry.size % 80);
    match_function(entries.front().name, entry.name);
    match_module(entries.front().name, entry.name);
  }
}
