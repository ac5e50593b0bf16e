#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

// How well what a person typed names something. Of several candidates, only those with the best grade are meant.
namespace prof {

enum class Match { None, Loose, Close, Exact };

// `foo` or `libfoo` for libfoo.so.1.2, Foo.vst3 or foo.cpython-312-x86_64-linux-gnu.so; FOO.DLL; a glob; a path; or the
// Python package that it is in.
Match match_module(std::string_view typed, std::string_view path);
// The names in "foo,bar". A comma can also be part of a module's name, so callers try the whole text first.
std::vector<std::string> module_list(std::string_view typed);
// Whether any of these names, or of the names in any such list, matches the module at all.
bool names_module(const std::vector<std::string>& typed, std::string_view path);
// A program's or thread's name, in any case and with or without .exe; or a glob.
Match match_program(std::string_view typed, std::string_view name);
// The full name; the name without some or all of its parameters and template arguments; that without its outer scopes;
// or a glob.
Match match_function(std::string_view typed, std::string_view name);

// The IDs that have the best grade, unless that is None.
template <class Ids, class Grade>
auto best_matches(const Ids& ids, const Grade& grade) {
  std::vector<std::decay_t<decltype(*ids.begin())>> best;
  Match best_grade = Match::Loose;
  for (const auto id : ids) {
    const Match own = grade(id);
    if (own > best_grade) best.clear();
    best_grade = std::max(best_grade, own);
    if (own == best_grade) best.push_back(id);
  }
  return best;
}

}  // namespace prof
