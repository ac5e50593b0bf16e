#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Demangled names, as people read and type them.
namespace prof {

// `void ns::f<int>(std::vector<int>&) const (.cold)` becomes `ns::f<> (.cold)` or, with its parameters,
// `ns::f<>(std::vector<>&) const (.cold)`.
std::string short_name(std::string_view name, bool with_parameters = false);

// The short names, each with just those template arguments or parameters that tell it from the others. Different names
// give different results. One that would still be very long loses its middle, and ends with a hash of the name.
std::vector<std::string> distinct_short_names(std::span<const std::string_view> names);

// Whether the text is the name with any choice of its details left out, as each of the above is.
bool is_abbreviation(std::string_view text, std::string_view name);

// Only the scopes and the name, `ns::f`, which all overloads, instances, clones and parts of a function share.
std::string base_name(std::string_view name);

// The name without the suffix of a compiler's clone or outlined part, which can change from build to build.
std::string_view without_clone_suffix(std::string_view name);

// Whether it is a part that its own function calls: `f.part.0`, which GCC split off in order to inline the start, the
// body of an OpenMP region, or a coroutine's continuation. Calls to it are not calls to the function.
bool is_split_part(std::string_view name);

// Debug information names an inlined copy without its parameters, and so do people and C.
inline bool has_parameters(std::string_view name) { return name.find('(') != std::string_view::npos; }

// Eight hex digits that are the same in every run and on every system.
std::string hash_of_name(std::string_view name);

}  // namespace prof
