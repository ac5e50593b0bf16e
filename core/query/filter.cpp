#include "core/query/filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text/duration.h"
#include "core/base/text/function_name.h"
#include "core/base/text/nearest.h"
#include "core/query/cost.h"
#include "core/query/events.h"
#include "core/query/function_search.h"
#include "core/query/name_match.h"

namespace prof {
namespace {

// Each name with the time that it has had, for saying what the recording does hold.
using Known = std::map<std::string, Nanoseconds>;

Error no_match(std::string_view what, const std::string& typed, const Known& known) {
  std::vector<std::pair<std::string, Nanoseconds>> ranked(known.begin(), known.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<std::string, Nanoseconds>::second);
  std::vector<std::string> names;
  Nanoseconds all{};
  for (const auto& [name, time] : ranked) {
    names.push_back(name);
    all += time;
  }
  constexpr std::size_t most = 8;
  std::string list;
  for (const std::size_t index : nearest(typed, names, most)) {
    list += (list.empty() ? "" : ", ") + names[index];
    if (all > Nanoseconds{}) list += fmt::format(" ({:.0f}%)", 100 * share(ranked[index].second, all));
  }
  if (names.size() > most) list += fmt::format(", and {} more", names.size() - most);
  return Error(fmt::format("no {} matches '{}'", what, typed), "the recording has: " + list);
}

void mark_modules(const std::vector<std::string>& names, const Profile& profile, Table<ModuleId, bool>& marks) {
  for (const std::string& typed : names) {
    const std::vector<ModuleId> found = modules_named(typed, profile);
    for (const ModuleId id : found) marks[id] = true;
    if (!found.empty()) continue;
    if (const std::vector<std::string> parts = module_list(typed); parts.size() > 1) {
      mark_modules(parts, profile, marks);
      continue;
    }
    if (typed == "vmlinux" && !profile.info.covers_kernel) {
      throw Error("no module matches 'vmlinux', as the kernel was not sampled",
                  "record with sudo; `prof doctor` shows the other ways to get kernel frames");
    }
    Known known;
    for (const Module& module : profile.modules) known[std::string(module.name())];
    for (const Sample& sample : profile.samples) {
      const Module& module = profile.modules[profile.frames[profile.stacks[sample.stack].frame].module];
      known[std::string(module.name())] += time_in(profile, sample);
    }
    throw no_match("module", typed, known);
  }
}

struct Identity {
  std::string name;
  std::uint32_t id = 0;
};

// Clears the marks of the threads that none of the names or numbers means.
template <class Identify>
void keep_threads(std::string_view what, const std::vector<std::string>& names, const Profile& profile,
                  const Identify& identify, Table<ThreadId, bool>& marks) {
  if (names.empty()) return;
  Table<ThreadId, bool> meant(profile.threads.size());
  for (const std::string& typed : names) {
    const auto found = best_matches(profile.threads.ids(), [&](ThreadId id) {
      const Identity own = identify(profile.threads[id]);
      const bool has_id = typed == std::to_string(own.id) || typed == fmt::format("{} {}", own.name, own.id);
      return has_id ? Match::Exact : match_program(typed, own.name);
    });
    for (const ThreadId id : found) meant[id] = true;
    if (!found.empty()) continue;
    Known known;
    Table<ThreadId, Nanoseconds> times(profile.threads.size());
    for (const Sample& sample : profile.samples) times[sample.thread] += time_in(profile, sample);
    for (const ThreadId id : profile.threads.ids()) {
      const Identity own = identify(profile.threads[id]);
      known[own.name.empty() ? std::to_string(own.id) : fmt::format("{} {}", own.name, own.id)] += times[id];
    }
    throw no_match(what, typed, known);
  }
  for (const ThreadId id : profile.threads.ids()) marks[id] = marks[id] && meant[id];
}

std::optional<MetricId> chosen_event(const std::string& name, const Profile& profile) {
  if (name.empty()) return std::nullopt;
  if (const std::optional<MetricId> event = find_event(profile, name)) return event;
  std::string list;
  for (const MetricId id : event_ids(profile)) list += (list.empty() ? "" : ", ") + profile.metrics[id].name;
  throw Error(fmt::format("the recording has no event '{}'", name),
              list.empty() ? fmt::format("it has only time; on Linux, record with -e {}", name) : "it has: " + list);
}

Table<MetricId, MetricRole> metric_roles(std::optional<Measure> measure, std::optional<MetricId> event,
                                         const Profile& profile) {
  Table<MetricId, MetricRole> roles(profile.metrics.size(), MetricRole::Dropped);
  if (event) {
    roles[*event] = MetricRole::Measured;
    return roles;
  }
  if (measure != Measure::Waiting) roles[running_time] = MetricRole::Measured;
  if (measure != Measure::Running) roles[waiting_time] = measure ? MetricRole::Measured : MetricRole::WaitingBeside;
  return roles;
}

}  // namespace

std::string Filter::text() const {
  std::string text;
  const auto add = [&](const char* option, const std::vector<std::string>& values) {
    for (const std::string& value : values) text += fmt::format(" {} {}", option, value);
  };
  add("--module", modules);
  add("--exclude-module", excluded_modules);
  add("--process", processes);
  add("--thread", threads);
  add("--function", functions);
  if (!callers_of.empty()) add("--callers", {callers_of});
  if (!keeps_library_code) text += " --just-my-code";
  if (slower_than) text += " --slower-than " + duration_text(*slower_than);
  if (from_seconds) text += fmt::format(" --from {}", *from_seconds);
  if (to_seconds) text += fmt::format(" --to {}", *to_seconds);
  return text.empty() ? text : text.substr(1);
}

Filter Filter::with_event(const std::string& name) const {
  Filter other = *this;
  other.event = name;
  other.measure = name.empty() ? std::optional(Measure::Running) : std::nullopt;
  return other;
}

void Filter::check() const {
  if (!event.empty() && measure)
    throw Error("both --event and --time were given", "each chooses what is measured: leave one out", ErrorKind::Usage);
  if (from_seconds.value_or(0) < 0) {
    throw Error(fmt::format("--from {} is negative", *from_seconds), "times count from the start, such as --from 2",
                ErrorKind::Usage);
  }
  if (to_seconds && *to_seconds <= from_seconds.value_or(0)) {
    throw Error("--from and --to leave no time between them", "give seconds from the start, such as --from 2 --to 5",
                ErrorKind::Usage);
  }
  if (slower_than && functions.empty()) {
    throw Error("--slower-than needs --function, to say whose calls are meant",
                "`prof report --view slow` shows the functions that were timed", ErrorKind::Usage);
  }
}

std::vector<FunctionId> find_functions(const std::string& typed, const Functions& functions,
                                       const Table<ModuleId, bool>& chosen_modules) {
  for (const Table<ModuleId, bool>& modules : {chosen_modules, Table<ModuleId, bool>(chosen_modules.size(), true)}) {
    if (std::vector<FunctionId> found = functions_named(typed, functions, modules); !found.empty()) return found;
  }
  Known known;
  for (const FunctionId id : functions.ids()) {
    if (functions[id].module) known[base_name(functions[id].name)];
  }
  throw no_match("function", typed, known);
}

ResolvedFilter resolve(const Filter& filter, const Profile& profile, const Functions& functions) {
  const std::optional<MetricId> event = chosen_event(filter.event, profile);
  ResolvedFilter resolved{Table<ModuleId, bool>(profile.modules.size(), filter.modules.empty()),
                          Table<ModuleId, bool>(profile.modules.size()),
                          Table<ThreadId, bool>(profile.threads.size(), true),
                          Table<FunctionId, bool>(functions.size()),
                          metric_roles(filter.measure, event, profile),
                          Table<FunctionId, bool>(functions.size()),
                          event};
  mark_modules(filter.modules, profile, resolved.chosen_modules);
  mark_modules(filter.excluded_modules, profile, resolved.excluded_modules);
  const auto process_of = [&](const Thread& thread) {
    return Identity{profile.processes[thread.process].name, number(profile.processes[thread.process].pid)};
  };
  keep_threads("process", filter.processes, profile, process_of, resolved.threads);
  keep_threads(
      "thread", filter.threads, profile, [](const Thread& thread) { return Identity{thread.name, number(thread.tid)}; },
      resolved.threads);
  for (const std::string& typed : filter.functions) {
    for (const FunctionId id : find_functions(typed, functions, resolved.chosen_modules)) resolved.functions[id] = true;
  }
  if (!filter.callers_of.empty()) {
    for (const FunctionId id : find_functions(filter.callers_of, functions, resolved.chosen_modules))
      resolved.callees[id] = true;
  }
  return resolved;
}

}  // namespace prof
