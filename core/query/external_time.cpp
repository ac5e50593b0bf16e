#include "core/query/external_time.h"

#include "core/base/ranked.h"

namespace prof {

std::vector<std::pair<FunctionId, std::int64_t>> external_kernel_time(const Selection& selection) {
  const Profile& profile = selection.profile();
  const auto is_kernel = [&](FrameId frame) {
    return profile.modules[profile.frames[frame].module].kind() == ModuleKind::Kernel;
  };
  std::map<FunctionId, std::int64_t> times;
  Path path;
  for (const StackTotal& stack_total : selection.stack_totals()) {
    if (stack_total.cost.value == 0 || !is_kernel(profile.stacks[stack_total.stack].frame)) continue;
    selection.expand(stack_total, Recursion::WithoutKnownCalls, path);
    if (!path.callees.empty() && is_kernel(path.callees.back().frame))
      times[path.callees.back().function] += stack_total.cost.value;
  }
  return ranked(times);
}

}  // namespace prof
