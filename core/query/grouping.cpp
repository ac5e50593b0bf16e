#include "core/query/grouping.h"

#include <map>

#include "core/base/text/choices.h"
#include "core/base/text/split.h"

namespace prof {
namespace {

template <class Id, class Group>
Id intern(std::map<Group, Id>& known, Table<Id, Group>& table, const Group& group) {
  const auto [entry, is_new] = known.try_emplace(group);
  if (is_new) entry->second = table.add(group);
  return entry->second;
}

Choices<bool GroupKeys::*> key_choices() {
  return {"key",
          {{"function", &GroupKeys::function},
           {"module", &GroupKeys::module},
           {"process", &GroupKeys::process},
           {"thread", &GroupKeys::thread},
           {"file", &GroupKeys::file},
           {"line", &GroupKeys::line}}};
}

}  // namespace

std::vector<std::string> GroupKeys::words() { return key_choices().words(); }

GroupKeys GroupKeys::parse(std::string_view list) {
  GroupKeys keys;
  for (std::string_view key : split(list, ',')) {
    while (key.starts_with(' ')) key.remove_prefix(1);
    keys.*key_choices().parse(key) = true;
  }
  return keys;
}

Grouping::Grouping(const Selection& selection, GroupKeys keys) : keys_(keys) {
  const Functions& functions = selection.functions();
  std::map<CodeGroup, CodeGroupId> known_code;
  for (const PlaceId id : functions.place_ids()) {
    const Place& place = functions[id];
    CodeGroup group;
    if (keys.function) group.function = place.function;
    if (keys.function || keys.module) group.module = functions[place.function].module;
    if (keys.file || keys.line) group.file = place.path();
    if (keys.line) group.line = place.line;
    of_place_.add(intern(known_code, code_, group));
  }
  std::map<TaskGroup, TaskGroupId> known_tasks;
  for (const ThreadId id : selection.profile().threads.ids()) {
    TaskGroup group;
    if (keys.has_task()) group.process = selection.profile().threads[id].process;
    if (keys.thread) group.thread = id;
    of_thread_.add(intern(known_tasks, tasks_, group));
  }
}

}  // namespace prof
