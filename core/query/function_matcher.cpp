#include "core/query/function_matcher.h"

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"

namespace prof {
namespace {

// libfoo.so.1.2 and libfoo.so.1.3 are one module.
std::string module_key(std::string_view name) {
  const std::size_t version = name.find(".so.");
  return lower_case(version == std::string_view::npos ? name : name.substr(0, version + 3));
}

}  // namespace

FunctionMatcher::FunctionMatcher(const Sides& sides) {
  for (const std::vector<Run>& side : sides) {
    std::map<Key, std::string_view> files;
    for (const Run& run : side) {
      if (!run.selection) continue;
      survey(run.selection->functions(), files);
      known_.try_emplace(run.selection, run.selection->functions().size());
      // Two builds of one plugin are often given different names. So if --module chose one in each run, they are
      // taken for the same, whatever they are called.
      is_one_module_ = is_one_module_ && run.selection->chosen_module_names().size() == 1;
    }
  }
}

// Notes the names that several files use, and the full names that an inlined copy without parameters can stand for.
void FunctionMatcher::survey(const Functions& functions, std::map<Key, std::string_view>& files) {
  for (const FunctionId id : functions.ids()) {
    const Function& function = functions[id];
    const std::string name(without_clone_suffix(function.name));
    if (!function.is_inlined && has_parameters(name))
      signatures_[{base_name(name), std::string(file_name_of(function.file))}].insert(name);
    if (function.file.empty() || function.is_inlined) continue;
    const auto [known, is_new] =
        files.try_emplace({std::string(functions.module_name(id)), name}, file_name_of(function.file));
    if (known->second != file_name_of(function.file)) namesakes_.insert(name);
  }
}

MatchId FunctionMatcher::match(const Selection& selection, FunctionId id) {
  std::optional<MatchId>& known = known_.at(&selection)[id];
  if (!known) known = look_up(selection, id);
  return *known;
}

MatchId FunctionMatcher::look_up(const Selection& selection, FunctionId id) {
  const Functions& functions = selection.functions();
  const Function& function = functions[id];
  const std::string file(file_name_of(function.file));
  std::string name(without_clone_suffix(function.name));
  if (function.is_inlined && !has_parameters(name)) {
    const auto known = signatures_.find({base_name(name), file});
    if (known != signatures_.end() && known->second.size() == 1) name = *known->second.begin();
  }
  const bool is_in_the_module = is_one_module_ && function.module && selection.shows(*function.module);
  const auto [entry, is_new] = ids_.try_emplace(
      {is_in_the_module ? "" : module_key(functions.module_name(id)), name, namesakes_.contains(name) ? file : ""});
  if (is_new) entry->second = matched_.add({name});
  matched_[entry->second].module = functions.module_name(id);
  matched_[entry->second].file = function.file;
  return entry->second;
}

}  // namespace prof
