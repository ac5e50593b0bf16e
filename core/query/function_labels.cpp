#include "core/query/function_labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "core/query/function_families.h"

namespace prof {
namespace {

using Ids = std::vector<FunctionId>;
using Namesakes = std::map<std::pair<std::optional<ModuleId>, std::string>, Ids>;

std::string_view own_name(const Function& function) {
  return function.is_named() ? without_clone_suffix(function.name) : function.name;
}

// Of the heads only.
Table<FunctionId, std::string> family_names(const Functions& functions, const Table<FunctionId, FunctionId>& heads,
                                            bool full_names) {
  Table<FunctionId, std::string> names(functions.size());
  std::map<ModuleId, Ids> to_shorten;
  for (const FunctionId id : functions.ids()) {
    if (heads[id] != id) continue;
    names[id] = own_name(functions[id]);
    if (!full_names && functions[id].is_named()) to_shorten[*functions[id].module].push_back(id);
  }
  for (const auto& [module, ids] : to_shorten) {
    std::vector<std::string_view> full(ids.size());
    std::ranges::transform(ids, full.begin(), [&](FunctionId id) { return own_name(functions[id]); });
    std::vector<std::string> brief = distinct_short_names(full);
    for (std::size_t index = 0; index < ids.size(); ++index) names[ids[index]] = std::move(brief[index]);
  }
  return names;
}

// Tells functions of one name apart: by file, or else by line, or else by a number in the order of their code.
void add_tags(const Functions& functions, Ids ids, Table<FunctionId, std::string>& tags) {
  if (ids.size() < 2) return;
  const auto file_of = [&](FunctionId id) { return std::string(file_name_of(functions[id].file)); };
  const auto line_of = [&](FunctionId id) {
    return fmt::format("{}:{}", file_of(id), functions[id].symbol ? functions[id].symbol->line : 0);
  };
  std::map<std::string, int> uses;
  for (const FunctionId id : ids) {
    ++uses[file_of(id)];
    ++uses[line_of(id)];
  }
  std::ranges::stable_sort(ids, {}, [&](FunctionId id) {
    return std::pair(functions[id].is_inlined, functions[id].symbol ? functions[id].symbol->start : 0);
  });
  // An inlined row has a mark of its own, so within one file it needs no more than that.
  const auto inlined = std::ranges::count_if(ids, [&](FunctionId id) { return functions[id].is_inlined; });
  for (int position = 0; const FunctionId id : ids) {
    ++position;
    const bool is_alone_in_file = uses[file_of(id)] == 1;
    if (!is_alone_in_file && (functions[id].is_inlined ? inlined : std::ssize(ids) - inlined) == 1) continue;
    const std::string place = is_alone_in_file ? file_of(id) : line_of(id);
    const bool is_placed = !functions[id].file.empty() && uses[place] == 1;
    tags[id] += is_placed ? fmt::format(" ({})", place) : fmt::format(" #{}", position);
  }
}

std::string marks_of(const Function& function) {
  if (function.is_inlined) return " [inlined]";
  if (!function.symbol || function.symbol->folded_with.empty()) return {};
  const std::vector<std::string>& others = function.symbol->folded_with;
  const std::vector<std::string_view> pair{others.front(), function.name};
  return fmt::format(" [folded with {}{}]", distinct_short_names(pair).front(),
                     others.size() > 1 ? fmt::format(" and {} more", others.size() - 1) : "");
}

std::string build_tag(const Module& module) { return std::string(module.identity().substr(0, 6)); }

}  // namespace

FunctionLabels::FunctionLabels(const Functions& functions, bool full_names) : heads_(family_heads(functions)) {
  const Table<FunctionId, std::string> names = family_names(functions, heads_, full_names);
  Namesakes families;
  for (const FunctionId id : functions.ids()) {
    if (heads_[id] == id) families[{functions[id].module, names[id]}].push_back(id);
  }
  Table<FunctionId, std::string> tags(functions.size());
  for (auto& [name, ids] : families) add_tags(functions, std::move(ids), tags);

  Namesakes rows;
  for (const FunctionId id : functions.ids()) {
    const Function& function = functions[id];
    const std::string suffix = function.name.substr(own_name(function).size());
    plain_.add((full_names ? function.name : names[heads_[id]] + suffix) + tags[heads_[id]]);
    stands_for_family_.add(heads_[id] == id && suffix.empty() && !function.is_inlined);
    rows[{function.module, plain_[id] + (function.is_inlined ? marks_of(function) : "")}].push_back(id);
  }
  // One family can have two parts of one name, where the linker has kept a copy from each of two files.
  for (auto& [label, ids] : rows) add_tags(functions, std::move(ids), plain_);
  for (const FunctionId id : functions.ids()) marked_.add(plain_[id] + marks_of(functions[id]));
}

std::vector<FunctionId> FunctionLabels::find(std::string_view label) const {
  constexpr std::string_view ellipsis = "…";
  const std::size_t cut = label.find(ellipsis);
  const auto is_meant = [&](const std::string& own) {
    return cut == std::string_view::npos
               ? own == label
               : own.starts_with(label.substr(0, cut)) && own.ends_with(label.substr(cut + ellipsis.size()));
  };
  Table<FunctionId, bool> is_found(heads_.size());
  for (const FunctionId id : heads_.ids())
    is_found[id] = is_meant(marked_[id]) || (stands_for_family_[id] && is_meant(plain_[id]));
  std::vector<FunctionId> found;
  for (const FunctionId id : heads_.ids()) {
    if (is_found[id] || (is_found[heads_[id]] && stands_for_family_[heads_[id]])) found.push_back(id);
  }
  return found;
}

std::string module_label(const Profile& profile, const Module& module) {
  std::set<std::string_view> paths;
  std::multiset<std::string> builds;
  for (const Module& other : profile.modules) {
    if (other.name() != module.name() || other.kind() != module.kind() || !module.has_binary()) continue;
    paths.insert(other.path);
    if (other.path == module.path) builds.insert(build_tag(other));
  }
  std::string label(module.name());
  if (paths.size() > 1) {
    const std::string_view folder = folder_of(module.path);
    const std::string tail = module.path.substr(folder_of(folder.substr(0, folder.size() - 1)).size());
    label = std::ranges::count_if(paths, [&](std::string_view path) { return path.ends_with(tail); }) > 1 ? module.path
                                                                                                          : tail;
  }
  if (builds.size() <= 1) return label;
  // A DLL that is linked again can keep its code, or its PDB's GUID.
  const std::string tag = build_tag(module);
  return builds.count(tag) > 1
             ? fmt::format("{}@{}-{:x}", label, tag, module.kind() == ModuleKind::Pe ? module.pe().timestamp : 0)
             : label + '@' + tag;
}

}  // namespace prof
