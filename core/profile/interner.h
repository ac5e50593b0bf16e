#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "core/profile/profile.h"

namespace prof {

// Adds modules, frames and stacks to a profile, each once. It assumes that those tables start empty and that
// nothing else adds to them; otherwise equal entries get different IDs.
class Interner {
 public:
  explicit Interner(Profile& profile) : profile_(profile) {}

  ModuleId intern(const Module& module);
  FrameId intern(const Frame& frame);
  StackId intern(Stack stack);

 private:
  struct FrameHash {
    std::size_t operator()(const Frame& frame) const noexcept;
  };

  Profile& profile_;
  std::multimap<std::string, ModuleId> modules_by_path_;
  std::unordered_map<Frame, FrameId, FrameHash> frames_;
  std::unordered_map<std::uint64_t, StackId> stacks_;
};

}  // namespace prof
