#pragma once

#include <elfutils/libdw.h>

#include <cstdint>

#include "symbolize/unwind/cfi/unwind_rule.h"

namespace prof {

// The rule that libdw's row for an address comes to. The table may be null.
UnwindRule rule_from_cfi(Dwarf_CFI* table, std::uint64_t address, const Arch& arch = x86_64);

}  // namespace prof
