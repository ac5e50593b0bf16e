#include "core/profile/interner.h"

namespace prof {

ModuleId Interner::intern(const Module& module) {
  for (auto [entry, end] = modules_by_path_.equal_range(module.path); entry != end; ++entry) {
    if (profile_.modules[entry->second] == module) return entry->second;
  }
  return modules_by_path_.emplace(module.path, profile_.modules.add(module))->second;
}

FrameId Interner::intern(const Frame& frame) {
  if (const auto known = frames_.find(frame); known != frames_.end()) return *known;
  const FrameId id = profile_.frames.add(frame);
  frames_.insert(id);
  return id;
}

StackId Interner::intern(Stack stack) {
  const auto [entry, is_new] = stacks_.try_emplace(std::uint64_t{number(stack.caller)} << 32 | number(stack.frame));
  if (is_new) entry.value() = profile_.stacks.add(stack);
  return entry->second;
}

}  // namespace prof
