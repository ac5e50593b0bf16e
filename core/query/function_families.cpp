#include "core/query/function_families.h"

#include <algorithm>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"

namespace prof {
namespace {

using Ids = std::vector<FunctionId>;

class FamilyFinder {
 public:
  explicit FamilyFinder(const Functions& functions) : functions_(functions) {}

  Table<FunctionId, FunctionId> find() && {
    Ids parts;
    Ids copies;
    for (const FunctionId id : functions_.ids()) {
      heads_.add(id);
      const Function& function = functions_[id];
      if (!function.is_named()) continue;
      if (function.is_inlined) {
        copies.push_back(id);
      } else if (name_of(id).size() < function.name.size()) {
        parts.push_back(id);
      } else {
        add_head(id);
      }
    }
    for (const FunctionId id : parts) {
      if (!join_by_name(id) && !join_only(id, abbreviated_by(id))) add_head(id);
    }
    std::erase_if(copies, [&](FunctionId id) { return join_by_name(id); });
    join_unambiguous(copies);
    return std::move(heads_);
  }

 private:
  std::string_view name_of(FunctionId id) const { return without_clone_suffix(functions_[id].name); }
  std::uint32_t line_of(FunctionId id) const { return functions_[id].symbol->line; }

  void add_head(FunctionId id) {
    by_name_[{*functions_[id].module, name_of(id)}].push_back(id);
    unindexed_.push_back(id);
  }

  // Those that are not known to be in another file.
  Ids in_file_of(FunctionId id, Ids ids) const {
    const std::string_view file = file_name_of(functions_[id].file);
    std::erase_if(ids, [&](FunctionId other) {
      return !file.empty() && !functions_[other].file.empty() && file_name_of(functions_[other].file) != file;
    });
    return ids;
  }

  bool join_only(FunctionId id, const Ids& heads) {
    if (heads.size() == 1) heads_[id] = heads.front();
    return heads.size() == 1;
  }

  // Several heads with one name and file are compiled from one source, as a header's static function is in each file
  // that uses it. Nothing tells which of them an inlined copy is of.
  bool join_by_name(FunctionId id) {
    const auto known = by_name_.find({*functions_[id].module, name_of(id)});
    const Ids heads = known == by_name_.end() ? Ids() : in_file_of(id, known->second);
    if (heads.empty() || (heads.size() > 1 && (functions_[id].is_inlined || functions_[id].file.empty()))) return false;
    const auto on_line = std::ranges::find_if(heads, [&](FunctionId head) { return line_of(head) == line_of(id); });
    heads_[id] = on_line != heads.end() ? *on_line : heads.front();
    return true;
  }

  // A PDB, and GCC for a function with no linkage, give names without parameters.
  Ids abbreviated_by(FunctionId id) {
    for (const FunctionId head : std::exchange(unindexed_, {}))
      by_base_name_[{*functions_[head].module, base_name(functions_[head].name)}].push_back(head);
    const auto known = by_base_name_.find({*functions_[id].module, base_name(functions_[id].name)});
    // Beyond that many instances of one template, the search would take quadratic time.
    constexpr std::size_t most_compared = 64;
    if (known == by_base_name_.end() || known->second.size() > most_compared) return {};
    Ids heads = in_file_of(id, known->second);
    std::erase_if(heads, [&](FunctionId head) { return !is_abbreviation(name_of(id), name_of(head)); });
    Ids on_line = heads;
    std::erase_if(on_line, [&](FunctionId head) { return line_of(head) != line_of(id); });
    return on_line.empty() ? heads : on_line;
  }

  // Where two copies could be of one head, at most one of them is.
  void join_unambiguous(const Ids& copies) {
    std::map<FunctionId, Ids> claims;
    for (const FunctionId id : copies) {
      if (const Ids heads = abbreviated_by(id); heads.size() == 1) claims[heads.front()].push_back(id);
    }
    for (const auto& [head, ids] : claims) {
      if (ids.size() == 1) heads_[ids.front()] = head;
    }
  }

  const Functions& functions_;
  Table<FunctionId, FunctionId> heads_;
  std::map<std::pair<ModuleId, std::string_view>, Ids> by_name_;
  std::map<std::pair<ModuleId, std::string>, Ids> by_base_name_;
  Ids unindexed_;  // the heads that are not yet in that
};

}  // namespace

Table<FunctionId, FunctionId> family_heads(const Functions& functions) { return FamilyFinder(functions).find(); }

}  // namespace prof
