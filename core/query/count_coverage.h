#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/profile/profile.h"

namespace prof {

// Tells which samples were taken while the calls in them were being counted. Probes go into each process by itself, and
// can come late or never, so a module's time divided by its calls is right only for those samples.
// The profile must outlive it.
class CountCoverage {
 public:
  explicit CountCoverage(const Profile& profile);

  // The probed modules on the sample's stack that had no probes in its process at its time.
  std::vector<ModuleId> uncounted_in(const Sample& sample) const;

 private:
  bool covers(std::optional<Pid> key, ModuleId module, Nanoseconds time) const;

  const Profile& profile_;
  std::multimap<std::optional<Pid>, const CallCounts::Interval*> intervals_;
  std::map<ModuleId, Table<StackId, bool>> stacks_through_;  // each probed module
};

}  // namespace prof
