#pragma once

#include <string>
#include <string_view>

namespace prof {

// An Itanium, MSVC or Rust name as source code would spell it: scopes, name and parameters. Any other is left as it is.
std::string demangle(std::string_view name);

// Rust's older mangling leaves out a function's generic arguments, so its instances demangle alike.
bool is_legacy_rust(std::string_view mangled);

}  // namespace prof
