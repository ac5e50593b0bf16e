#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"

namespace prof {

inline std::string with_forward_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

// One spelling for the paths that Windows takes for the same: in lower case, with forward slashes and no prefix.
inline std::string comparable_path(std::string_view path) {
  return with_forward_slashes(lower_case(without_extended_prefix(path)));
}

}  // namespace prof
