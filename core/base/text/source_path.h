#pragma once

#include <string>
#include <string_view>

namespace prof {

// With forward slashes, and without "." and "..". Compilers spell one file's path in many ways.
std::string normal_source_path(std::string_view path);

// How many names two normal paths share at their ends. Case counts, unless it is folded first.
std::size_t shared_last_names(std::string_view left, std::string_view right);

}  // namespace prof
