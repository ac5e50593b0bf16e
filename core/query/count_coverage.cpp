#include "core/query/count_coverage.h"

#include <algorithm>

namespace prof {

CountCoverage::CountCoverage(const Profile& profile) : profile_(profile) {
  for (const CallCounts::Interval& interval : profile.calls.intervals) intervals_.emplace(interval.pid, &interval);
  for (const ProbedFunction& function : profile.calls.functions)
    stacks_through_.try_emplace(profile.frames[function.entry].module, profile.stacks.size());
  for (auto& [module, passes] : stacks_through_) {
    for (const StackId id : profile.stacks.ids()) {
      const Stack& stack = profile.stacks[id];
      passes[id] = !is_root(id) && (passes[stack.caller] || profile.frames[stack.frame].module == module);
    }
  }
}

bool CountCoverage::covers(std::optional<Pid> key, ModuleId module, Nanoseconds time) const {
  const auto [first, end] = intervals_.equal_range(key);
  return std::any_of(first, end, [&](const auto& entry) {
    const CallCounts::Interval& interval = *entry.second;
    return interval.module.value_or(module) == module && interval.from <= time && time <= interval.to;
  });
}

std::vector<ModuleId> CountCoverage::uncounted_in(const Sample& sample) const {
  const Pid pid = profile_.processes[profile_.threads[sample.thread].process].pid;
  std::vector<ModuleId> modules;
  for (const auto& [module, passes] : stacks_through_) {
    if (passes[sample.stack] && !covers(pid, module, sample.time) && !covers(std::nullopt, module, sample.time))
      modules.push_back(module);
  }
  return modules;
}

}  // namespace prof
