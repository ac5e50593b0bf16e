#include "core/base/text/source_path.h"

#include <algorithm>

#include "core/base/text/comparable_path.h"
#include "core/base/text/split.h"

namespace prof {

// std::filesystem would follow the rules of the system that reads the recording, and not of the one that made it.
std::string normal_source_path(std::string_view path) {
  const std::string slashed = with_forward_slashes(std::string(path));
  std::vector<std::string_view> names;
  for (const std::string_view name : split(slashed, '/')) {
    if (name == ".." && !names.empty() && names.back() != "..") {
      names.pop_back();
    } else if (!name.empty() && name != ".") {
      names.push_back(name);
    }
  }
  std::string normal;
  for (const std::string_view name : names)
    normal.append(normal.empty() && !slashed.starts_with('/') ? "" : "/") += name;
  return normal;
}

std::size_t shared_last_names(std::string_view left, std::string_view right) {
  const std::vector<std::string_view> left_names = split(left, '/');
  const std::vector<std::string_view> right_names = split(right, '/');
  const auto difference =
      std::mismatch(left_names.rbegin(), left_names.rend(), right_names.rbegin(), right_names.rend());
  return static_cast<std::size_t>(difference.first - left_names.rbegin());
}

}  // namespace prof
