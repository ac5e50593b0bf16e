// The kernel's symbols, and the shortening and matching of the names in them.

#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "core/query/name_match.h"
#include "symbolize/debug_info/listed_names.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  const std::vector<SymbolTable::Entry> entries = kernel_symbols(bytes);
  const SymbolTable table(entries);
  for (const SymbolTable::Entry& entry : entries) {
    table.find(entry.start + entry.size / 2);
    printable(short_name(entry.name));
    cut_to_width(entry.name, entry.size % 80);
    match_function(entries.front().name, entry.name);
    match_module(entries.front().name, entry.name);
  }
}
