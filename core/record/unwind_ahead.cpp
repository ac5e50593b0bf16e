#include "core/record/unwind_ahead.h"

#include <set>

namespace prof {
namespace {

template <class... Changes>
void add_changed(const Event& event, std::set<Pid>& changed) {
  ((std::holds_alternative<Changes>(event.what) && changed.insert(std::get<Changes>(event.what).pid).second), ...);
}

}  // namespace

void UnwindAhead::unwind(std::span<const Event> events, ProcessTable& processes, const Unwinder& unwinder,
                         std::size_t helpers) {
  if (results_.size() < events.size()) results_.resize(events.size());
  for (std::vector<Job>& part : parts_) part.clear();
  std::set<Pid> changed;
  for (std::size_t index = 0; index < events.size(); ++index) {
    results_[index].is_known = false;
    add_changed<ProcessStarted, ProcessEnded, CodeMapped, CodeUnmapped>(events[index], changed);
    const ThreadSnapshot* snapshot = snapshot_in(events[index]);
    if (!snapshot) continue;
    const auto& sample = std::get<Sampled>(events[index].what);
    LastWalk* last_walk = changed.contains(sample.pid) ? nullptr : processes.last_walk(sample.pid, sample.tid);
    if (!last_walk) continue;
    parts_[number(sample.tid) % parts_.size()].push_back(
        {processes.address_space(sample.pid), *snapshot, *last_walk, results_[index]});
  }

  sharers_.run(parts_.size(), helpers, [&](std::size_t part) {
    for (const Job& job : parts_[part]) {
      const bool was_in_place = job.snapshot.stack.is_in_place();
      job.result.is_known = unwinder.unwind_known(job.space, job.snapshot, job.last_walk, job.result.stack) &&
                            was_in_place == job.snapshot.stack.is_in_place();
    }
  });
}

}  // namespace prof
