#include "core/query/function_search.h"

#include <functional>
#include <string>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "core/query/function_labels.h"
#include "core/query/name_match.h"

namespace prof {
namespace {

using Ids = std::vector<FunctionId>;
constexpr auto npos = std::string_view::npos;

Match match_any_name(std::string_view typed, const Function& function) {
  Match best = match_function(typed, function.name);
  if (function.symbol) {
    for (const std::string& other : function.symbol->folded_with) best = std::max(best, match_function(typed, other));
  }
  // A name that is exact for an inlined copy, which has no parameters, must also find the function itself.
  return has_parameters(typed) ? best : std::min(best, Match::Close);
}

Ids by_label_or_name(std::string_view typed, const Functions& functions, Table<ModuleId, bool> modules) {
  const auto is_searched = [&](FunctionId id) { return functions[id].module && modules[*functions[id].module]; };
  Ids labelled = functions.labels(false).find(typed);
  std::erase_if(labelled, std::not_fn(is_searched));
  if (labelled.empty()) {
    labelled = functions.labels(true).find(typed);
    std::erase_if(labelled, std::not_fn(is_searched));
  }
  // A label settles the matter only in its own module.
  for (const FunctionId id : labelled) modules[*functions[id].module] = false;
  Ids found = best_matches(functions.ids(), [&](FunctionId id) {
    const Match own = is_searched(id) ? match_any_name(typed, functions[id]) : Match::None;
    return labelled.empty() || own >= Match::Close ? own : Match::None;
  });
  found.insert(found.end(), labelled.begin(), labelled.end());
  return found;
}

// A name with more that narrows it down.
struct QualifiedName {
  explicit QualifiedName(std::string_view typed) : name(typed) {
    for (const std::string_view mark : {" [new]", " [gone]", " [folded with ", " [inlined]"}) {
      is_inlined = name.ends_with(" [inlined]");
      if (name.ends_with(']')) name = name.substr(0, name.rfind(mark));
    }
    const std::size_t tag = name.ends_with(')') ? name.rfind(" (") : npos;
    const std::size_t colon = name.find(':');
    if (tag != npos && name[tag + 2] != '.') {
      place = name.substr(tag + 2, name.size() - tag - 3);
      name = name.substr(0, tag);
    } else if (colon != npos && name.find('.') < colon && !name.substr(colon).starts_with("::")) {
      place = file_name_of(name.substr(0, colon));
      name.remove_prefix(colon + 1);
    }
  }

  bool allows(const Function& function) const {
    const std::string file(file_name_of(function.file));
    return (function.is_inlined || !is_inlined) &&
           (place.empty() || place == file ||
            (function.symbol && place == file + ':' + std::to_string(function.symbol->line)));
  }

  std::string_view name;
  std::string_view place;  // a file's name, perhaps with a line
  bool is_inlined = false;
};

}  // namespace

std::vector<ModuleId> modules_named(std::string_view typed, const Profile& profile) {
  return best_matches(profile.modules.ids(), [&](ModuleId id) {
    const Module& module = profile.modules[id];
    const bool names_build = typed.find('@') != npos && typed == module_label(profile, module);
    return names_build ? Match::Exact : match_module(typed, module.path);
  });
}

std::vector<FunctionId> functions_named(std::string_view typed, const Functions& functions,
                                        const Table<ModuleId, bool>& modules) {
  if (Ids found = by_label_or_name(typed, functions, modules); !found.empty()) return found;
  if (const std::size_t mark = typed.find('!'); mark != npos) {
    Table<ModuleId, bool> named(modules.size());
    for (const ModuleId id : modules_named(typed.substr(0, mark), functions.profile())) named[id] = true;
    if (Ids found = functions_named(typed.substr(mark + 1), functions, named); !found.empty()) return found;
  }
  const QualifiedName qualified(typed);
  if (qualified.name == typed) return {};
  return best_matches(functions.ids(), [&](FunctionId id) {
    const Function& function = functions[id];
    const bool is_allowed = function.module && modules[*function.module] && qualified.allows(function);
    return is_allowed ? match_any_name(qualified.name, function) : Match::None;
  });
}

}  // namespace prof
