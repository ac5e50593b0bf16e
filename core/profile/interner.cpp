#include "core/profile/interner.h"

namespace prof {

ModuleId Interner::intern(const Module& module) {
  for (auto [entry, end] = modules_by_path_.equal_range(module.path); entry != end; ++entry) {
    if (profile_.modules[entry->second] == module) return entry->second;
  }
  return modules_by_path_.emplace(module.path, profile_.modules.add(module))->second;
}

FrameId Interner::intern(const Frame& frame) {
  for (std::uint64_t key = frame.address ^ std::uint64_t{number(frame.module)} << 40;; ++key) {
    const auto [entry, is_new] = frames_.try_emplace(key);
    if (is_new) return entry.value() = profile_.frames.add(frame);
    if (profile_.frames[entry->second] == frame) return entry->second;
  }
}

StackId Interner::intern(Stack stack) {
  const auto [entry, is_new] = stacks_.try_emplace(std::uint64_t{number(stack.caller)} << 32 | number(stack.frame));
  if (is_new) entry.value() = profile_.stacks.add(stack);
  return entry->second;
}

}  // namespace prof
