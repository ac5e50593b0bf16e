#pragma once

#include <vector>

#include "core/base/chore.h"
#include "core/profile/ids.h"

namespace prof::platform {

// While one exists, a descendant whose parent ends becomes prof's child in place of init's, so that it can still be
// found. Make it on the main thread, which is the one that gets them, before the command starts. Helpers are children
// of other threads.
class Orphans {
 public:
  Orphans();
  Orphans(const Orphans&) = delete;
  ~Orphans();

  std::vector<Pid> list(Pid command) const;
  // Does init's job for those that have ended, a few times a second.
  void reap(Pid command);

 private:
  std::vector<Pid> earlier_children_;  // of the program that became prof by exec
  Chore reaping_{{.shortest = std::chrono::milliseconds(100), .max_share = 0.01}};
};

}  // namespace prof::platform
