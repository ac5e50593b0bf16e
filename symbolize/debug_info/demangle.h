#pragma once

#include <string>
#include <string_view>

namespace prof {

// An Itanium, MSVC or Rust name as source code would spell it: scopes, name and parameters. Any other is left as it is.
std::string demangle(std::string_view name);

// 32-bit Windows spells a function's calling convention in its symbol: _f, _f@8, @f@8 or f@@8. These give the name that
// 64-bit code would have. Exports and DWARF leave out the underscore of the first, and MinGW's that of the second too.
std::string undecorated_symbol(std::string_view name);
std::string undecorated_export(std::string_view name);

// Rust's older mangling leaves out a function's generic arguments, so its instances demangle alike.
bool is_legacy_rust(std::string_view mangled);

}  // namespace prof
