#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "tests/support/program.h"

namespace prof::test {

// Where an ELF or PE file has its .text section.
AddressRange text_section(const std::string& binary);

// Throws unless the file exports that function.
std::uint64_t exported_address(const std::string& binary, const std::string& function);

// Spread evenly over a binary's .text section, in hex. `base` is added to each.
Arguments code_addresses(const std::string& binary, std::size_t count, std::uint64_t base = 0);

// Options that ask `prof symbols` for them all.
Arguments address_options(const Arguments& addresses);

}  // namespace prof::test
