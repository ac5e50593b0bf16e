#pragma once

#include <libelf.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// Where the code of each FDE starts, ascending. libdw gives rows, but not the function that they belong to.
// A damaged table gives the starts that came before the damage.
namespace prof {

// The sorted table inside .eh_frame_hdr: pairs of 32-bit offsets from the section's start, to code and to its FDE.
struct SearchTable {
  std::uint64_t header_address = 0;
  std::uint64_t address = 0;
  std::uint32_t entries = 0;
};
// Nothing unless it is in the form that all linkers write.
std::optional<SearchTable> find_search_table(std::string_view header, std::uint64_t header_address);
std::vector<std::uint64_t> starts_in_search_table(const SearchTable& table, std::string_view header);
// libdw overlooks a table that comes after .eh_frame, where gold puts it, and then reads every FDE. This swaps the two
// section headers, in memory. Call it before either section is read.
void put_search_table_first(Elf* file);

// For a file with no search table, by reading .eh_frame or .debug_frame whole.
std::vector<std::uint64_t> starts_in_section(Elf* file, std::string_view name);

}  // namespace prof
