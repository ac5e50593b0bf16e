#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// What tells one row from another.
struct GroupKeys {
  bool function = false;
  bool module = false;
  bool process = false;
  bool thread = false;
  bool file = false;
  bool line = false;

  // From a list such as "thread,function". Throws a usage Error for an unknown key.
  static GroupKeys parse(std::string_view list);
  // The keys that such a list can hold.
  static std::vector<std::string> words();
  bool has_code() const { return function || module || file || line; }
  bool has_task() const { return process || thread; }
};

inline constexpr GroupKeys by_function{.function = true};

enum class CodeGroupId : std::uint32_t {};
enum class TaskGroupId : std::uint32_t {};

// The fields that the keys do not decide are empty. A function decides its module, and a line its file.
struct CodeGroup {
  std::optional<FunctionId> function;
  std::optional<ModuleId> module;
  std::string_view file;
  std::uint32_t line = 0;

  auto operator<=>(const CodeGroup&) const = default;
};

struct TaskGroup {
  std::optional<ProcessId> process;
  std::optional<ThreadId> thread;

  auto operator<=>(const TaskGroup&) const = default;
};

// Sorts a selection's places and threads into groups.
class Grouping {
 public:
  Grouping(const Selection& selection, GroupKeys keys);

  const GroupKeys& keys() const { return keys_; }
  CodeGroupId group_of(PlaceId place) const { return of_place_[place]; }
  TaskGroupId group_of(ThreadId thread) const { return of_thread_[thread]; }
  const CodeGroup& operator[](CodeGroupId id) const { return code_[id]; }
  const TaskGroup& operator[](TaskGroupId id) const { return tasks_[id]; }
  std::size_t code_groups() const { return code_.size(); }

 private:
  GroupKeys keys_;
  Table<CodeGroupId, CodeGroup> code_;
  Table<TaskGroupId, TaskGroup> tasks_;
  Table<PlaceId, CodeGroupId> of_place_;
  Table<ThreadId, TaskGroupId> of_thread_;
};

}  // namespace prof
