#include "core/calls/patching/stopped_threads.h"

#include <set>

namespace prof {

StoppedThreads::~StoppedThreads() {
  while (!threads_.empty()) threads_.pop_back();
}

bool StoppedThreads::is_any_in(AddressRange code) const {
  const auto first = instruction_pointers_.lower_bound(code.start);
  return first != instruction_pointers_.end() && code.contains(*first);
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
        stopped.instruction_pointers_.insert(*address);
    }
  }
  return stopped;
}

}  // namespace prof
