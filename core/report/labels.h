#pragma once

#include <string>

#include "core/query/function_labels.h"
#include "core/query/grouping.h"
#include "core/report/document.h"

namespace prof {

// What to call things, for people.
class Labels {
 public:
  Labels(const Selection& selection, bool full_names);

  // With marks for inlined and folded functions.
  const std::string& function(FunctionId id) const { return functions_.marked(id); }
  const std::string& plain_function(FunctionId id) const { return functions_.plain(id); }
  std::string module(std::optional<ModuleId> id) const { return id ? modules_[*id] : ""; }
  // The same for a row of a report whose heading names its one module, which is then empty.
  std::string module_unless_sole(std::optional<ModuleId> id) const {
    return module(id) == sole_module_ ? "" : module(id);
  }
  bool has_sole_module() const { return !sole_module_.empty(); }
  std::string process(ProcessId id) const;
  // One with no name of its own is followed by its start function.
  std::string thread(ThreadId id) const;

  // All that the keys say of a group except the module of a function, which has a column of its own.
  std::string code(const CodeGroup& group, const GroupKeys& keys) const;
  std::string task(const TaskGroup& group) const;

 private:
  const Selection& selection_;
  const FunctionLabels& functions_;
  Table<ModuleId, std::string> modules_;
  std::string sole_module_;
  mutable Table<ThreadId, std::optional<FunctionId>> thread_starts_;  // found when they are first needed
};

// The same for programs: the fields that name a group.
void add_code_fields(Record& record, const Selection& selection, const CodeGroup& group, const GroupKeys& keys);
void add_task_fields(Record& record, const Selection& selection, const TaskGroup& group);

}  // namespace prof
