#include "core/report/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"

namespace prof {
namespace {

std::string build_tag(const Module& module) { return std::string(module.identity().substr(0, 6)); }

// The name, or as much of the path or identity as tells the module from its namesakes.
std::string module_label(const Profile& profile, const Module& module) {
  std::set<std::string_view> paths;
  std::multiset<std::string> builds;
  for (const Module& other : profile.modules) {
    if (other.name() != module.name() || other.kind() != module.kind() || !module.has_binary()) continue;
    paths.insert(other.path);
    if (other.path == module.path) builds.insert(build_tag(other));
  }
  std::string label(module.name());
  if (paths.size() > 1) {
    const std::string_view folder = folder_of(module.path);
    const std::string tail = module.path.substr(folder_of(folder.substr(0, folder.size() - 1)).size());
    label = std::ranges::count_if(paths, [&](std::string_view path) { return path.ends_with(tail); }) > 1 ? module.path
                                                                                                          : tail;
  }
  if (builds.size() <= 1) return label;
  // A DLL that is linked again can keep its code, or its PDB's GUID.
  const std::string tag = build_tag(module);
  return builds.count(tag) > 1
             ? fmt::format("{}@{}-{:x}", label, tag, module.kind() == ModuleKind::Pe ? module.pe().timestamp : 0)
             : label + '@' + tag;
}

}  // namespace

Labels::Labels(const Selection& selection, bool full_names) : selection_(selection) {
  const Profile& profile = selection.profile();
  const Functions& functions = selection.functions();
  for (const Module& module : profile.modules) modules_.add(module_label(profile, module));

  std::map<std::tuple<std::optional<ModuleId>, bool, std::string>, std::vector<FunctionId>> namesakes;
  for (const FunctionId id : functions.ids()) {
    const Function& function = functions[id];
    const bool is_compiled = function.symbol && !function.symbol->is_label;
    functions_.add(full_names || !is_compiled ? function.name : short_name(function.name));
    namesakes[{function.module, function.is_inlined, functions_[id]}].push_back(id);
  }
  for (const auto& [key, ids] : namesakes) {
    if (ids.size() < 2) continue;
    std::map<std::string, std::set<std::string_view>> files;
    for (const FunctionId id : ids) {
      if (!full_names) functions_[id] = short_name(functions[id].name, true);
      files[functions_[id]].insert(file_name_of(functions[id].file));
    }
    for (const FunctionId id : ids) {
      if (files.size() == 1 && !full_names) functions_[id] = std::get<2>(key);
      if (files[short_name(functions[id].name, true)].size() > 1 || files[functions_[id]].size() > 1) {
        functions_[id] += fmt::format(" ({})", file_name_of(functions[id].file));
      }
    }
  }
}

std::string Labels::function(FunctionId id) const {
  const Function& function = selection_.functions()[id];
  if (function.is_inlined) return functions_[id] + " [inlined]";
  if (!function.symbol || function.symbol->folded_with.empty()) return functions_[id];
  const std::vector<std::string>& others = function.symbol->folded_with;
  return fmt::format("{} [folded with {}{}]", functions_[id], short_name(others.front()),
                     others.size() > 1 ? fmt::format(" and {} more", others.size() - 1) : "");
}

std::string Labels::process(ProcessId id) const {
  const Process& process = selection_.profile().processes[id];
  if (process.pid == Pid{}) return process.name;  // it stands for several
  return fmt::format("{} {}", process.name, number(process.pid));
}

std::string Labels::thread(ThreadId id) const {
  const Thread& thread = selection_.profile().threads[id];
  if (thread.tid == Tid{} && !thread.name.empty()) return thread.name;  // likewise
  return fmt::format("{} {}", thread.name.empty() ? "thread" : thread.name, number(thread.tid));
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
