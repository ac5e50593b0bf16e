#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "core/profile/ids.h"

namespace prof {

// Finds the sampled processes whose calls are in another process's counts, because they were forked from it with its
// stubs. They can be too short for the call counter to hear of, but their samples must be held against those counts.
class ForkedHeirs {
 public:
  void begin(Pid owner, std::uint64_t stubs) { heirs_[{owner, stubs}]; }

  // Call it at each sample. A child has the stubs from its birth, so only its first is looked at.
  void see(Pid pid, const std::function<bool(std::uint64_t)>& has_stubs_at) {
    if (heirs_.empty() || !seen_.insert(pid).second) return;
    for (auto& [counts, heirs] : heirs_) {
      if (counts.first != pid && has_stubs_at(counts.second)) heirs.insert(pid);
    }
  }
  void forget(Pid ended) { seen_.erase(ended); }

  std::set<Pid> end(Pid owner, std::uint64_t stubs) {
    auto found = heirs_.extract({owner, stubs});
    return found ? std::move(found.mapped()) : std::set<Pid>();
  }

 private:
  std::map<std::pair<Pid, std::uint64_t>, std::set<Pid>> heirs_;
  std::set<Pid> seen_;
};

}  // namespace prof
