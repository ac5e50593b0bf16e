#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "symbolize/unwind/cfi/unwind_rule.h"

// Code of linkers and runtimes that has no CFI, and that analysis would get wrong. It is known by its bytes.
namespace prof {

// None of these looks further than this to either side of an address.
inline constexpr std::size_t known_code_reach = 16;

// For an offset into .plt, whose first 16 bytes are `header`, and the 16 bytes that hold that offset `stub`.
UnwindRule plt_rule(std::string_view header, std::string_view stub, std::uint64_t offset, const Arch& arch = x86_64);

// Whether a return address, between these bytes, is the one that a runtime puts at the base of a new stack.
bool is_first_return_address(std::string_view before, std::string_view after);

// The rule for a return address with these bytes after it, if that is musl's return from a signal.
std::optional<UnwindRule> signal_return_rule(std::string_view after);

}  // namespace prof
