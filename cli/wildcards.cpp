#include "cli/wildcards.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/path.h"

namespace prof::cli {
namespace {

namespace fs = std::filesystem;

bool matches_name(const std::string& name, const std::string& pattern) {
  constexpr bool ignores_case = fs::path::preferred_separator == '\\';
  if (name.starts_with('.') && !pattern.starts_with('.')) return false;
  return ignores_case ? matches_glob(lower_case(name), lower_case(pattern)) : matches_glob(name, pattern);
}

// Any part of the path can have wildcards. A folder that cannot be listed has no matches.
std::vector<fs::path> paths_matching(const fs::path& pattern) {
  const std::string name = from_native_path(pattern.filename());
  if (!pattern.has_relative_path() || !is_glob(without_extended_prefix(from_native_path(pattern)))) return {pattern};
  std::vector<fs::path> paths;
  for (const fs::path& folder : paths_matching(pattern.parent_path())) {
    if (!is_glob(name)) {
      paths.push_back(folder / pattern.filename());
      continue;
    }
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
      const fs::path own_name = entry.path().filename();
      if (matches_name(from_native_path(own_name), name)) paths.push_back(folder / own_name);
    }
  }
  return paths;
}

}  // namespace

std::vector<std::string> expand_wildcards(const std::vector<std::string>& patterns) {
  std::vector<std::string> files;
  for (const std::string& pattern : patterns) {
    std::error_code ignored;
    if (!is_glob(without_extended_prefix(pattern)) || fs::exists(to_native_path(pattern), ignored)) {
      files.push_back(pattern);
      continue;
    }
    std::vector<fs::path> paths = paths_matching(to_native_path(pattern));
    std::erase_if(paths, [&](const fs::path& path) { return !fs::is_regular_file(path, ignored); });
    if (paths.empty())
      throw Error(fmt::format("no file matches '{}'", pattern), "check the name, and the current folder");
    std::ranges::sort(paths);
    std::ranges::transform(paths, std::back_inserter(files), from_native_path);
  }
  return files;
}

}  // namespace prof::cli
