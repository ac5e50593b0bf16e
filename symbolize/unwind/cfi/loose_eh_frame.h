#pragma once

#include <cstdint>
#include <string_view>

#include "symbolize/unwind/cfi/unwind_rule.h"

namespace prof {

// The rule at an offset in one generated function, by an .eh_frame section that describes just that function and is in
// no file. Damaged data gives a rule of the kind NoTable.
UnwindRule rule_from_eh_frame(std::string_view eh_frame, std::uint64_t code_size, std::uint64_t offset);

}  // namespace prof
