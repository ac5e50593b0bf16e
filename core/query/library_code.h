#pragma once

#include <string_view>

#include "core/query/functions.h"

// Library code is what a compiler puts into the user's module from sources that are not theirs: system headers, the C++
// standard library, Rust's, and the compiler's own runtime. It is known by its path, as no debug format marks it.
namespace prof {

// For a path of either system, as the compiler saw it.
bool is_library_source(std::string_view path);

// By the file that it is declared in or, where that is not known, by the namespace std.
bool is_library_function(const Function& function);

// Whether each place is library code. A line of the user's never is, nor is any line of a function of theirs.
Table<PlaceId, bool> library_places(const Functions& functions);

}  // namespace prof
