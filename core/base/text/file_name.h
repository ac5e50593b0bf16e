#pragma once

#include <string_view>

// Splits a path of either system, at either kind of slash, without asking the file system.
namespace prof {

inline std::string_view file_name_of(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

// With its closing slash, so that a file name can be appended. Empty for a bare name.
inline std::string_view folder_of(std::string_view path) { return path.substr(0, path.find_last_of("/\\") + 1); }

// Windows' "\\?\C:\x" is the local "C:\x", in the form that lifts the limit on a path's length.
inline std::string_view without_extended_prefix(std::string_view path) {
  const bool has_prefix = path.starts_with(R"(\\?\)") || path.starts_with(R"(\\.\)") || path.starts_with(R"(\??\)");
  return has_prefix && path.substr(4).find(':') == 1 ? path.substr(4) : path;
}

}  // namespace prof
