#include "core/query/main_program.h"

#include <algorithm>
#include <map>

#include "core/base/text/letters.h"

namespace prof {
namespace {

// On Linux, the main thread starts in the loader, and then anew at the program's entry point.
bool is_entry_point(const Module& module, const Stack& stack, bool is_main_thread) {
  return is_main_thread && stack.caller == whole_root && module.kind() == ModuleKind::Elf &&
         !module.name().starts_with("ld-");
}

bool has_name_of(const Module& module, const Process& process) {
  constexpr std::size_t longest_kernel_name = 15;
  if (module.kind() == ModuleKind::Pe) return lower_case(module.name()) == lower_case(process.name);
  return module.kind() == ModuleKind::Elf &&
         (module.name() == process.name || module.name().substr(0, longest_kernel_name) == process.name);
}

}  // namespace

std::optional<ProcessId> busiest_process(const Selection& selection) {
  const Profile& profile = selection.profile();
  std::map<ProcessId, std::int64_t> values;
  for (const StackTotal& stack_total : selection.stack_totals()) {
    const ProcessId process = profile.threads[stack_total.thread].process;
    if (profile.processes[process].pid != Pid{}) values[process] += stack_total.cost.value;
  }
  if (values.empty()) return std::nullopt;
  return std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second; })->first;
}

// The entry point is the better sign: a process can be named after a script or a symbolic link, or rename itself.
std::optional<ModuleId> main_program(const Profile& profile, ProcessId process) {
  std::optional<ModuleId> by_name;
  // A stack is visited once for the main thread, and once for all the others.
  Table<StackId, bool> seen_on_main(profile.stacks.size());
  Table<StackId, bool> seen_elsewhere(profile.stacks.size());
  for (const Sample& sample : profile.samples) {
    const Thread& thread = profile.threads[sample.thread];
    if (thread.process != process) continue;
    const bool is_main_thread = number(thread.tid) == number(profile.processes[process].pid);
    Table<StackId, bool>& seen = is_main_thread ? seen_on_main : seen_elsewhere;
    for (StackId id = sample.stack; !is_root(id) && !seen[id]; id = profile.stacks[id].caller) {
      seen[id] = true;
      const ModuleId module = profile.frames[profile.stacks[id].frame].module;
      if (is_entry_point(profile.modules[module], profile.stacks[id], is_main_thread)) return module;
      if (!by_name && has_name_of(profile.modules[module], profile.processes[process])) by_name = module;
    }
  }
  return by_name;
}

}  // namespace prof
