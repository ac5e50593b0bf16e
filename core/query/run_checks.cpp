#include "core/query/run_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/query/health.h"
#include "core/query/module_owner.h"

namespace prof {
namespace {

using Warnings = std::vector<std::string>;

std::vector<Run>::const_iterator find_recording(const std::vector<Run>& runs, const Profile& profile) {
  return std::ranges::find_if(runs, [&](const Run& run) { return *run.profile == profile; });
}

std::string first_and_more(const std::string& first, std::size_t count) {
  return count == 1 ? fmt::format("'{}'", first) : fmt::format("'{}' and {} more", first, count - 1);
}

template <class Property>
void warn_unless_shared(const std::vector<Run>& runs, const char* what, const Property& has, Warnings& warnings) {
  const auto has_it = [&](const Run& run) { return has(*run.profile); };
  const auto with = std::ranges::find_if(runs, has_it);
  const auto without = std::ranges::find_if_not(runs, has_it);
  if (with != runs.end() && without != runs.end())
    warnings.push_back(fmt::format("'{}' has {}, and '{}' does not", with->name, what, without->name));
}

// A launched job's length is a result. That of an attached recording is only how long someone watched.
void warn_of_lengths(const std::vector<Run>& runs, const Filter& filter, Warnings& warnings) {
  constexpr double tolerated_ratio = 1.05;
  const auto length = [&](const Run& run) {
    const double whole = to_seconds(run.profile->totals.duration);
    const double chosen = std::min(whole, filter.to_seconds.value_or(whole)) - filter.from_seconds.value_or(0);
    return filter.from_seconds || filter.to_seconds ? chosen : whole - to_seconds(run.profile->totals.paused);
  };
  if (std::ranges::none_of(runs, [](const Run& run) { return run.profile->info.command.empty(); })) return;
  const auto [shortest, longest] = std::ranges::minmax_element(runs, {}, length);
  if (length(*longest) <= tolerated_ratio * length(*shortest)) return;
  warnings.push_back(
      fmt::format("'{}' covers {:.3f} s and '{}' {:.3f} s; unless each holds the same work, even them out with --work, "
                  "--per or --to",
                  shortest->name, length(*shortest), longest->name, length(*longest)));
}

// The builds of each of the user's modules that a run shows, by name.
std::map<std::string_view, std::set<std::string>> builds_in(const Selection& selection) {
  std::map<std::string_view, std::set<std::string>> builds;
  const Profile& profile = selection.profile();
  for (const ModuleId id : profile.modules.ids()) {
    const Module& module = profile.modules[id];
    if (selection.shows(id) && module.has_binary() && is_users_own(module, profile.info))
      builds[module.name()].emplace(module.identity());
  }
  return builds;
}

// A wildcard easily takes in a file that was left from an earlier build.
void warn_of_mixed_builds(const std::vector<Run>& side, const char* side_name, Warnings& warnings) {
  std::map<std::string_view, std::pair<std::set<std::string>, const Run*>> first_seen;
  for (const Run& run : side) {
    if (!run.selection) continue;
    for (const auto& [module, builds] : builds_in(*run.selection)) {
      const auto& [first_builds, first_run] = first_seen.try_emplace(module, builds, &run).first->second;
      if (builds == first_builds) continue;
      warnings.push_back(fmt::format("the runs {} are not all of one build: {} differs between '{}' and '{}'",
                                     side_name, module, first_run->name, run.name));
      return;
    }
  }
}

std::string without_digits(std::string text) {
  std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
  return text;
}

}  // namespace

std::vector<std::string> drop_repeated_runs(Sides& sides) {
  Warnings warnings;
  const bool has_several = sides[0].size() > 1 || sides[1].size() > 1;
  for (std::vector<Run>& side : sides) {
    for (const Run& run : std::exchange(side, {})) {
      const auto earlier = find_recording(side, *run.profile);
      if (earlier == side.end()) {
        side.push_back(run);
      } else {
        warnings.push_back(
            earlier->name == run.name
                ? fmt::format("'{}' is given twice, and counts once", run.name)
                : fmt::format("'{}' is the same recording as '{}', and is left out", run.name, earlier->name));
      }
    }
  }
  for (const Run& run : sides[1]) {
    const auto twin = find_recording(sides[0], *run.profile);
    if (twin == sides[0].end()) continue;
    const std::string cause =
        twin->name == run.name ? fmt::format("'{}' is on both sides", run.name)
                               : fmt::format("'{}' before and '{}' after are the same recording", twin->name, run.name);
    if (has_several) throw Error(cause, "give each run to either --before or --after", ErrorKind::Usage);
    warnings.push_back(cause);
  }
  return warnings;
}

std::vector<std::string> comparison_warnings(const Sides& sides, bool has_work) {
  std::vector<Run> runs = sides[0];
  runs.insert(runs.end(), sides[1].begin(), sides[1].end());
  const Filter& filter = first_selection(runs).filter();
  Warnings warnings;
  warn_unless_shared(runs, "time in the kernel", [](const Profile& run) { return run.info.covers_kernel; }, warnings);
  warn_unless_shared(
      runs, "the overhead of counted calls", [](const Profile& run) { return !run.calls.functions.empty(); }, warnings);
  if (filter.measure.value_or(Measure::Running) != Measure::Running)
    warn_unless_shared(runs, "waiting time", [](const Profile& run) { return run.info.covers_waiting; }, warnings);
  if (!has_work) warn_of_lengths(runs, filter, warnings);
  for (const std::size_t side : {0, 1}) warn_of_mixed_builds(sides[side], side_names[side], warnings);

  std::erase_if(runs, [](const Run& run) { return run.selection != nullptr; });
  if (!runs.empty()) {
    warnings.push_back(fmt::format("--function matches nothing in {}, where its time is taken as zero",
                                   first_and_more(runs.front().name, runs.size())));
  }
  return warnings;
}

std::vector<std::string> health_notes(const Sides& sides) {
  struct Kind {
    std::string first_note;
    std::size_t more_runs = 0;
  };
  std::vector<std::string> notes;
  for (const std::size_t side : {0, 1}) {
    std::vector<Kind> kinds;
    std::map<std::string, std::size_t> kind_by_wording;
    for (const Run& run : sides[side]) {
      if (!run.selection) continue;
      for (const std::string& note : health_notes(*run.selection)) {
        const auto [entry, is_new] = kind_by_wording.try_emplace(without_digits(note), kinds.size());
        if (is_new) kinds.push_back({fmt::format("{}: {}", run.name, note)});
        kinds[entry->second].more_runs += is_new ? 0 : 1;
      }
    }
    for (const auto& [note, more_runs] : kinds) {
      notes.push_back(more_runs == 0
                          ? note
                          : fmt::format("{} (similar in {} more of the runs {})", note, more_runs, side_names[side]));
    }
  }
  return notes;
}

}  // namespace prof
