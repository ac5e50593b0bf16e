#include "core/profile/interner.h"

namespace prof {

std::size_t Interner::FrameHash::operator()(const Frame& frame) const noexcept {
  return frame.address ^ (std::uint64_t{number(frame.module)} << 40);
}

ModuleId Interner::intern(const Module& module) {
  for (auto [entry, end] = modules_by_path_.equal_range(module.path); entry != end; ++entry) {
    if (profile_.modules[entry->second] == module) return entry->second;
  }
  return modules_by_path_.emplace(module.path, profile_.modules.add(module))->second;
}

FrameId Interner::intern(const Frame& frame) {
  const auto [entry, is_new] = frames_.try_emplace(frame);
  if (is_new) entry->second = profile_.frames.add(frame);
  return entry->second;
}

StackId Interner::intern(Stack stack) {
  const auto [entry, is_new] = stacks_.try_emplace(std::uint64_t{number(stack.caller)} << 32 | number(stack.frame));
  if (is_new) entry->second = profile_.stacks.add(stack);
  return entry->second;
}

}  // namespace prof
