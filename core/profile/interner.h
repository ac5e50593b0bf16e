#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "core/base/flat_map.h"
#include "core/profile/profile.h"

namespace prof {

// Adds modules, frames and stacks to a profile, each once. It assumes that those tables start empty and that
// nothing else adds to them; otherwise equal entries get different IDs.
class Interner {
 public:
  explicit Interner(Profile& profile)
      : profile_(profile), frames_(0, FrameHash{&profile.frames}, SameFrame{&profile.frames}) {}

  ModuleId intern(const Module& module);
  FrameId intern(const Frame& frame);
  StackId intern(Stack stack);

  // Empties the profile's table of stacks, and returns what it held. No ID of a stack is valid afterwards.
  Table<StackId, Stack> take_stacks() {
    stacks_.clear();
    return std::exchange(profile_.stacks, Table<StackId, Stack>(2));
  }

 private:
  // These treat a frame's ID as the frame that it stands for, so that a set of IDs can be searched by Frame.
  struct FrameHash {
    const Table<FrameId, Frame>* frames;

    std::size_t operator()(const Frame& frame) const {
      constexpr int module_shift = 40;  // above the addresses of any one file
      return MixedHash()(frame.address ^ std::uint64_t{number(frame.module)} << module_shift);
    }
    std::size_t operator()(FrameId id) const { return (*this)((*frames)[id]); }
  };
  struct SameFrame {
    using is_transparent = void;
    const Table<FrameId, Frame>* frames;

    bool operator()(FrameId id, const Frame& frame) const { return (*frames)[id] == frame; }
    bool operator()(FrameId left, FrameId right) const { return left == right; }
  };

  // FlatMap's table, as a set. A map that held each Frame again as its key would be over four times the size, and takes
  // twice as long on a compiler's frames. With the hashes stored, a probe reads the profile only for a likely match.
  using FrameSet = tsl::robin_set<FrameId, FrameHash, SameFrame, std::allocator<FrameId>, /*StoreHash=*/true>;

  Profile& profile_;
  std::multimap<std::string, ModuleId> modules_by_path_;
  FrameSet frames_;
  FlatMap<std::uint64_t, StackId> stacks_;
};

}  // namespace prof
