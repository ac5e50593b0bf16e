#pragma once

#include <functional>
#include <vector>

#include "core/profile/interner.h"

namespace prof {

// Copies stacks from one table of them into an Interner's profile, each with its callers, and each once.
class StackCopier {
 public:
  // `frame_in_copy` gives the ID that a frame has there.
  StackCopier(const Table<StackId, Stack>& from, Interner& to, std::function<FrameId(FrameId)> frame_in_copy)
      : from_(from), to_(to), frame_in_copy_(std::move(frame_in_copy)), copies_(from.size(), whole_root) {}

  StackId copy(StackId stack) {
    for (; !is_root(stack) && is_root(copies_[stack]); stack = from_[stack].caller) uncopied_.push_back(stack);
    StackId result = is_root(stack) ? stack : copies_[stack];
    for (; !uncopied_.empty(); uncopied_.pop_back()) {
      const StackId next = uncopied_.back();
      result = copies_[next] = to_.intern(Stack{result, frame_in_copy_(from_[next].frame)});
    }
    return result;
  }

 private:
  const Table<StackId, Stack>& from_;
  Interner& to_;
  std::function<FrameId(FrameId)> frame_in_copy_;
  Table<StackId, StackId> copies_;  // a root until it has been copied
  std::vector<StackId> uncopied_;   // innermost first
};

}  // namespace prof
