#pragma once

#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <set>

#include "core/calls/probes.h"
#include "core/record/event_queue.h"
#include "core/record/process_directory.h"

namespace prof {

// Keeps probes in the chosen modules of every process that is being sampled, and pushes what they counted when they
// are removed. A launched command is held until its first load of one; any other load is noticed within about 120 ms.
class CallCounter {
 public:
  // It reads symbols, so it is slow. It throws Error for a module with nothing to probe.
  using Plan = std::function<ProbePlan(const LoadedCode&)>;

  CallCounter(std::vector<std::string> modules, Plan plan, std::unique_ptr<Prober> prober,
              std::unique_ptr<ProcessDirectory> directory, EventQueue& events);
  ~CallCounter() { prober_->release(); }

  // For a launched command that has not yet begun.
  void hold(Pid pid, bool is_paused);
  // Between rounds of sampling.
  void poll(const std::function<bool(Pid)>& is_sampled, bool is_paused);
  void finish();

 private:
  struct Placement {
    const ProbePlan* plan = nullptr;
    std::unique_ptr<PlacedProbes> probes;  // null if they could not be placed
    Clock::time_point since;
  };
  using Key = std::pair<Pid, std::uint64_t>;

  bool is_wanted(const std::string& path) const;
  // False if the plan is not ready yet, and `waits` is not set.
  bool place(Pid pid, const LoadedCode& code, bool waits);
  void take(Pid pid, Placement& placement);
  void take_all();
  void warn_of_cost();
  void note(std::string text) { events_.push({{}, Noted{std::move(text)}}); }

  std::vector<std::string> modules_;
  Plan plan_;
  std::unique_ptr<Prober> prober_;
  std::unique_ptr<ProcessDirectory> directory_;
  EventQueue& events_;

  std::mutex mutex_;
  std::map<std::pair<std::string, std::uint64_t>, std::shared_future<ProbePlan>> plans_;
  std::map<Key, Placement> placements_;
  std::set<Pid> holders_;  // that have a wanted module, and may lack its probes
  std::optional<Pid> held_;
  bool is_paused_ = false;
  bool has_missed_calls_ = false;
  Clock::time_point next_look_;
  std::map<std::string, std::uint64_t> calls_by_name_;
  Nanoseconds probed_time_{};
};

}  // namespace prof
