#include "core/record/target_finder.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text/file_name.h"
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
  const auto is_loaded = [&](const std::string& typed) {
    return std::ranges::any_of(process.modules,
                               [&](const std::string& path) { return match_module(typed, path) != Match::None; });
  };
  return is_everything() || std::ranges::any_of(programs, is_program) || std::ranges::any_of(modules, is_loaded);
}

std::string Wanted::text() const {
  if (!programs.empty()) return fmt::format("processes named {}", fmt::join(programs, " or "));
  return modules.empty() ? "all processes" : fmt::format("processes that load {}", fmt::join(modules, " or "));
}

void SeenProcesses::add(const ProcessEntry& process, const Wanted& wanted) {
  // A program's name can be read in any case.
  if (process.is_denied && wanted.programs.empty()) add_denied(process);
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

TargetFinder::TargetFinder(Wanted wanted, ProcessDirectory& directory, Sampler& sampler,
                           std::function<void(const std::string&)> tell)
    : wanted_(std::move(wanted)), directory_(directory), sampler_(sampler), tell_(std::move(tell)) {}

void TargetFinder::look() {
  const Clock::time_point start = Clock::now();
  if (start < next_look_) return;
  for (const ProcessEntry& process : directory_.changed()) consider(process);
  // However slow a look is, the sampler keeps half the time.
  next_look_ = start + std::max<Nanoseconds>(directory_.interval(), 2 * (Clock::now() - start));
}

void TargetFinder::consider(const ProcessEntry& process) {
  const std::pair identity(process.pid, process.birth);
  if (!has_attached_ || wanted_.is_everything()) seen_.add(process, wanted_);
  if (!wanted_.matches(process) || (process.is_denied && wanted_.is_everything()) || !handled_.insert(identity).second)
    return;
  try {
    sampler_.attach(process.pid);
    has_attached_ = true;
    if (!wanted_.is_everything()) tell_(fmt::format("attached to {}, process {}", process.name, number(process.pid)));
  } catch (const Error& error) {
    if (wanted_.is_everything()) {
      if (!std::string_view(error.what()).starts_with("no such process")) seen_.add_denied(process);
    } else {
      tell_(fmt::format("{}; {}", error.what(), error.hint().substr(0, error.hint().find('\n'))));
    }
  }
}

Error TargetFinder::nothing_found() const {
  const char* advice = wanted_.modules.empty() ? "" : "\na very short load can be missed: record its host with --name";
  return Error(
      fmt::format("nothing was recorded: prof attached to no {}", wanted_.is_everything() ? "process" : wanted_.text()),
      seen_.hint(wanted_, directory_) + advice);
}

}  // namespace prof
