#include "core/query/name_match.h"

#include <algorithm>
#include <string>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/split.h"

namespace prof {
namespace {

std::string comparable_path(std::string_view path) {
  std::string text = lower_case(without_extended_prefix(path));
  std::ranges::replace(text, '\\', '/');
  return text;
}

// Whether the name is the stem, or goes on from it only with an extension or a version.
bool has_stem(std::string_view name, std::string_view stem) {
  if (!name.starts_with(stem)) return false;
  const std::string_view rest = name.substr(stem.size());
  return rest.empty() || rest[0] == '.' || (rest.size() > 1 && rest[0] == '-' && rest[1] >= '0' && rest[1] <= '9');
}

// Python's packages are in site-packages or dist-packages. A wheel keeps the libraries that it needs in NAME.libs.
bool is_in_python_package(const std::string& path, std::string package) {
  std::ranges::replace(package, '.', '/');
  return path.find("-packages/" + package + '/') != std::string::npos ||
         path.find("-packages/" + package + ".libs/") != std::string::npos;
}

}  // namespace

Match match_module(std::string_view typed, std::string_view path) {
  if (typed.empty()) return Match::None;
  if (typed == path || typed == file_name_of(path)) return Match::Exact;
  std::string wanted = comparable_path(typed);
  const std::string own = comparable_path(path);
  const std::string_view name = file_name_of(own);
  if (wanted == own || wanted == name) return Match::Close;
  if (wanted.find('/') != std::string::npos) {
    while (wanted.starts_with("./") || wanted.starts_with("../")) wanted.erase(0, wanted.find('/') + 1);
    const std::string anywhere = wanted.starts_with('/') ? wanted : "*/" + wanted;
    return matches_glob(own, wanted) || matches_glob(own, anywhere) || matches_glob(own, anywhere + ".*") ? Match::Loose
                                                                                                          : Match::None;
  }
  if (is_glob(wanted)) return matches_glob(name, wanted) ? Match::Loose : Match::None;
  const bool is_meant = has_stem(name, wanted) || has_stem(name, "lib" + wanted) || name == '[' + wanted + ']' ||
                        is_in_python_package(own, wanted);
  return is_meant ? Match::Loose : Match::None;
}

std::vector<std::string> module_list(std::string_view typed) {
  std::vector<std::string> names;
  for (std::string_view name : split(typed, ',')) {
    while (name.starts_with(' ')) name.remove_prefix(1);
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

bool names_module(const std::vector<std::string>& typed, std::string_view path) {
  const auto matches = [&](const std::string& name) { return match_module(name, path) != Match::None; };
  return std::ranges::any_of(typed, [&](const std::string& text) {
    return matches(text) || (text.find(',') != std::string::npos && std::ranges::any_of(module_list(text), matches));
  });
}

Match match_program(std::string_view typed, std::string_view name) {
  if (typed.empty()) return Match::None;
  if (typed == name) return Match::Exact;
  const std::string wanted = lower_case(typed);
  const std::string own = lower_case(name);
  if (wanted == own || wanted + ".exe" == own) return Match::Close;
  return is_glob(wanted) && matches_glob(own, wanted) ? Match::Loose : Match::None;
}

Match match_function(std::string_view typed, std::string_view name) {
  if (typed.empty()) return Match::None;
  if (typed == name || typed == without_clone_suffix(name)) return Match::Exact;
  const std::string_view own = without_clone_suffix(name);
  if (is_abbreviation(typed, name) || (own != name && is_abbreviation(typed, own))) return Match::Close;
  const std::string base = base_name(name);
  const std::string inner = "::" + std::string(typed);
  if (base.ends_with(inner) || (has_parameters(typed) && short_name(name, true).ends_with(inner))) return Match::Loose;
  if (base.ends_with('.' + std::string(typed))) return Match::Loose;  // as C# and Python write scopes
  return is_glob(typed) && (matches_glob(name, typed) || matches_glob(base, typed) || matches_glob(base, '*' + inner))
             ? Match::Loose
             : Match::None;
}

}  // namespace prof
