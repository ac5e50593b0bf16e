#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/profile/arch.h"

namespace prof {

// Where exceptions lead in one function, from the Itanium ABI's language-specific data area (LSDA), which is at
// `address`. It stops where the table is damaged.
std::vector<std::uint64_t> landing_pads(std::string_view table, std::uint64_t address, std::uint64_t function,
                                        const Arch& arch = x86_64);

}  // namespace prof
