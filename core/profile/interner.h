#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/base/flat_map.h"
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
  Profile& profile_;
  std::multimap<std::string, ModuleId> modules_by_path_;
  FlatMap<std::uint64_t, FrameId> frames_;  // by a hash, or by the next free number after it
  FlatMap<std::uint64_t, StackId> stacks_;
};

}  // namespace prof
