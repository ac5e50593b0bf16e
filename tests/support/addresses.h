#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/program.h"

namespace prof::test {

// Spread evenly over a binary's .text section, in hex. `base` is added to each.
Arguments code_addresses(const std::string& binary, std::size_t count, std::uint64_t base = 0);

// Options that ask `prof symbols` for them all.
Arguments address_options(const Arguments& addresses);

}  // namespace prof::test
