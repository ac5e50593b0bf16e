#include "core/report/labels.h"

#include <fmt/core.h>

#include "core/base/text/file_name.h"
#include "core/query/thread_starts.h"

namespace prof {

Labels::Labels(const Selection& selection, bool full_names)
    : selection_(selection), functions_(selection.functions().labels(full_names)) {
  const Profile& profile = selection.profile();
  for (const Module& module : profile.modules) modules_.add(module_label(profile, module));
  std::set<std::string_view> shown;
  for (const ModuleId id : profile.modules.ids()) {
    if (selection.shows(id)) shown.insert(modules_[id]);
  }
  if (selection.hides_other_modules() && shown.size() == 1) sole_module_ = *shown.begin();
}

std::string Labels::process(ProcessId id) const {
  const Process& process = selection_.profile().processes[id];
  if (process.pid == Pid{}) return process.name;  // it stands for several
  return fmt::format("{} {}", process.name, number(process.pid));
}

std::string Labels::thread(ThreadId id) const {
  const Thread& thread = selection_.profile().threads[id];
  if (thread.tid == Tid{} && !thread.name.empty()) return thread.name;  // likewise
  std::string label = fmt::format("{} {}", thread.name.empty() ? "thread" : thread.name, number(thread.tid));
  if (!is_unnamed(selection_.profile(), thread)) return label;
  if (thread_starts_.empty()) thread_starts_ = thread_starts(selection_.functions());
  return thread_starts_[id] ? fmt::format("{} ({})", label, plain_function(*thread_starts_[id])) : label;
}

std::string Labels::code(const CodeGroup& group, const GroupKeys& keys) const {
  std::string place = group.file.empty() ? "[no line information]" : std::string(group.file);
  if (keys.line && !group.file.empty())
    place = fmt::format("{}:{}", group.function ? file_name_of(group.file) : group.file, group.line);
  if (!keys.file && !keys.line) return group.function ? function(*group.function) : module(group.module);
  return group.function ? fmt::format("{} at {}", function(*group.function), place) : place;
}

std::string Labels::task(const TaskGroup& group) const {
  if (group.thread) return thread(*group.thread);
  return group.process ? process(*group.process) : "";
}

void add_code_fields(Record& record, const Selection& selection, const CodeGroup& group, const GroupKeys& keys) {
  const Function* function = group.function ? &selection.functions()[*group.function] : nullptr;
  const Module* module = group.module ? &selection.profile().modules[*group.module] : nullptr;
  record.push_back({"function", function ? Value(function->name) : Value()});
  record.push_back({"module", module ? text_or_null(module->name()) : Value()});
  record.push_back({"module_path", module ? Value(module->path) : Value()});
  record.push_back({"file", text_or_null(keys.file || keys.line || !function ? group.file : function->file)});
  const std::uint32_t line =
      keys.line || keys.file || !function || !function->symbol ? group.line : function->symbol->line;
  record.push_back({"line", line > 0 ? count_value(line) : Value()});
  record.push_back({"inlined", function && function->is_inlined});
  record.push_back(
      {"folded_with", function && function->symbol ? function->symbol->folded_with : std::vector<std::string>()});
}

void add_task_fields(Record& record, const Selection& selection, const TaskGroup& group) {
  const Profile& profile = selection.profile();
  if (group.process) {
    record.push_back({"process", profile.processes[*group.process].name});
    record.push_back({"pid", count_value(number(profile.processes[*group.process].pid))});
  }
  if (group.thread) {
    record.push_back({"thread", profile.threads[*group.thread].name});
    record.push_back({"tid", count_value(number(profile.threads[*group.thread].tid))});
  }
}

}  // namespace prof
