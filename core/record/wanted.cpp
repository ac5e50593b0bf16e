#include "core/record/wanted.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/nearest.h"
#include "core/query/name_match.h"

namespace prof {

bool Wanted::matches(const ProcessEntry& process) const {
  const auto is_program = [&](const std::string& typed) {
    if (match_program(typed, process.name) != Match::None) return true;
    if (process.modules.empty()) return false;
    const std::string& path = process.modules.front();
    return file_name_of(typed) == typed ? match_program(typed, file_name_of(path)) != Match::None
                                        : match_module(typed, path) != Match::None;
  };
  const auto is_wanted = [&](const std::string& path) { return names_module(modules, path); };
  return is_everything() || std::ranges::any_of(programs, is_program) ||
         std::ranges::any_of(process.modules, is_wanted);
}

bool Wanted::may_open(std::string_view program) const {
  const auto is_lsass = [](std::string_view name) {
    const std::string lower = lower_case(file_name_of(name));
    return lower == "lsass.exe" || lower == "lsass";
  };
  return !is_lsass(program) || std::ranges::any_of(programs, is_lsass);
}

std::string Wanted::text() const {
  if (!programs.empty()) return fmt::format("processes named {}", fmt::join(programs, " or "));
  return modules.empty() ? "all processes" : fmt::format("processes that load {}", fmt::join(modules, " or "));
}

void SeenProcesses::add(const ProcessEntry& process, const Wanted& wanted) {
  // The name of a denied process can still be read, so a search by name has missed nothing.
  if (process.is_denied && wanted.programs.empty()) add_denied(process.pid);
  if (!process.is_denied) remove_denied(process.pid);
  if (!wanted.programs.empty()) names_.insert(process.name);
  if (wanted.modules.empty()) return;
  for (const std::string& path : process.modules) names_.emplace(file_name_of(path));
}

std::string SeenProcesses::denial_note(const ProcessDirectory& directory) const {
  if (denied_.empty()) return {};
  return fmt::format("{} process{} could not be inspected: {}", denied_.size(), denied_.size() == 1 ? "" : "es",
                     directory.how_to_inspect_all());
}

std::string SeenProcesses::hint(const Wanted& wanted, const ProcessDirectory& directory) const {
  const std::vector<std::string> names(names_.begin(), names_.end());
  std::vector<std::string> similar;
  for (const std::string& typed : wanted.programs.empty() ? wanted.modules : wanted.programs) {
    for (const std::size_t index : nearest(typed, names)) similar.push_back(names[index]);
  }
  const std::string text = similar.empty() ? "`prof ps` lists what can be profiled"
                                           : fmt::format("the nearest names seen were: {}", fmt::join(similar, ", "));
  return denied_.empty() ? text : text + '\n' + denial_note(directory);
}

}  // namespace prof
