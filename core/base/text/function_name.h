#pragma once

#include <string>
#include <string_view>

// Demangled names, as people read and type them.
namespace prof {

// `void ns::f<int>(std::vector<int>&) const (.cold)` becomes `ns::f<> (.cold)` or, with its parameters,
// `ns::f<>(std::vector<>&) const (.cold)`.
std::string short_name(std::string_view name, bool with_parameters = false);

// Only the scopes and the name, `ns::f`, which all overloads, instances, clones and parts of a function share.
std::string base_name(std::string_view name);

// The name without the suffix of a compiler's clone or split part, which can change from build to build.
std::string_view without_clone_suffix(std::string_view name);

// Whether it is `f.part.0` or the like: the rest of a function, which GCC split off in order to inline the start.
bool is_split_part(std::string_view name);

// Debug information names an inlined copy without its parameters, and so do people and C.
inline bool has_parameters(std::string_view name) { return name.find('(') != std::string_view::npos; }

}  // namespace prof
