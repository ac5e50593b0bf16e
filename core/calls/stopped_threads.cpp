#include "core/calls/stopped_threads.h"

#include <algorithm>
#include <set>

namespace prof {

StoppedThreads::~StoppedThreads() {
  while (!threads_.empty()) threads_.pop_back();
}

bool StoppedThreads::is_any_in(AddressRange code) const {
  return std::ranges::any_of(instruction_pointers_, [&](std::uint64_t address) { return code.contains(address); });
}

StoppedThreads stop_all_threads(TargetMemory& target) {
  StoppedThreads stopped;
  std::set<Tid> ids;
  // A thread that has not been stopped yet can start another, so list them until a pass finds none to stop.
  for (bool has_stopped_more = true; has_stopped_more;) {
    has_stopped_more = false;
    for (std::unique_ptr<TargetThread>& listed : target.threads()) {
      if (ids.contains(listed->id()) || !listed->stop()) continue;
      TargetThread& thread = *stopped.threads_.emplace_back(std::move(listed));
      ids.insert(thread.id());
      has_stopped_more = true;
      if (const std::optional<std::uint64_t> address = thread.instruction_pointer())
        stopped.instruction_pointers_.push_back(*address);
    }
  }
  return stopped;
}

}  // namespace prof
