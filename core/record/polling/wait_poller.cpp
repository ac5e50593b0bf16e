#include "core/record/polling/wait_poller.h"

namespace prof {

std::vector<Event> WaitPoller::poll(const ListThreads& list_threads) {
  std::vector<Event> events;
  rounds_.run_if_due(time_, [&](Nanoseconds elapsed) {
    std::unordered_map<Tid, Watched> unlisted = std::exchange(threads_, {});
    threads_.reserve(unlisted.size());
    for (const auto& [pid, tid] : list_threads()) {
      auto known = unlisted.extract(tid);
      const auto entry = known ? threads_.insert(std::move(known)).position
                               : threads_.emplace(tid, Watched{inspect_(pid, tid), {pid, tid}}).first;
      entry->second.waits.inspect(*entry->second.inspector, time_, elapsed, events);
    }
    for (auto& [tid, thread] : unlisted) thread.waits.end_wait(time_.now(), events);
  });
  return events;
}

std::vector<Event> WaitPoller::pause() {
  std::vector<Event> events;
  for (auto& [tid, thread] : std::exchange(threads_, {})) thread.waits.end_wait(time_.now(), events);
  rounds_.skip();
  return events;
}

}  // namespace prof
