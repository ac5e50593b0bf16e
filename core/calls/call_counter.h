#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "core/base/clock.h"
#include "core/calls/plan_cache.h"
#include "core/calls/probe_overhead.h"
#include "core/calls/prober.h"
#include "core/record/event_queue.h"
#include "core/record/process_directory.h"

namespace prof {

// Decides when probes go in and come out. It keeps them in the chosen modules of every process that is being sampled,
// and pushes a CallsCounted whenever it removes some. If a module cannot be probed it pushes a note, and carries on.
//
// It learns of a module in one of two ways. A launched command is held at the load until the probes are in, so no call
// is missed. Any other load is found by polling, when the module may have been running for a while.
//
// Its methods are for the sampling thread. Held loads arrive on a thread of the prober's.
class CallCounter {
 public:
  // How often poll() looks for loads and unloads, which takes a listing of the machine's processes.
  static constexpr std::chrono::milliseconds look_interval{120};
  // The same while a plan is being made, as calls are being missed. It is one round of the sampling loop.
  static constexpr std::chrono::milliseconds plan_wait_interval{10};

  // `modules` are as the user typed them.
  CallCounter(std::vector<std::string> modules, StartPlan start_plan, std::unique_ptr<Prober> prober,
              std::unique_ptr<ProcessDirectory> directory, EventQueue& events, const TimeSource& time);
  ~CallCounter() { prober_->release(); }

  // For a launched command that has not yet begun.
  void hold(Pid pid, bool is_paused);
  // Call it between rounds of sampling. It never waits for a plan.
  void poll(const std::function<bool(Pid)>& is_sampled, bool is_paused);
  // Removes every probe, and notes it if nothing was found to count or if counting cost much.
  void finish();

 private:
  // One module in one process.
  struct Placement {
    const ProbePlan* plan = nullptr;
    std::unique_ptr<PlacedProbes> probes;  // null if they could not be placed, which is not tried again
    TimePoint since;

    bool was_unloaded() const { return probes && !probes->is_in_place(); }
  };
  using Key = std::pair<Pid, std::uint64_t>;  // with LoadedCode::key

  bool is_wanted(const std::string& path) const;
  void on_held_load(Pid pid, const LoadedCode& code);
  void pause();
  void collect_departed(const std::function<bool(Pid)>& is_sampled);
  void find_candidates();
  // False if one of the process's modules must wait for its plan.
  bool place_in_running(Pid pid);
  // It waits for the plan.
  void place(Pid pid, const LoadedCode& code);
  // Removes the probes, and pushes their counts.
  void collect(Pid pid, Placement& placement);
  void collect_all();
  void note(std::string text) { events_.push({{}, Noted{std::move(text)}}); }

  std::vector<std::string> modules_;
  std::unique_ptr<Prober> prober_;
  std::unique_ptr<ProcessDirectory> directory_;
  EventQueue& events_;
  const TimeSource& time_;

  std::mutex mutex_;  // guards all below
  PlanCache plans_;
  std::map<Key, Placement> placements_;
  std::set<Pid> candidates_;  // processes that may have a wanted module that lacks its probes
  bool is_paused_ = false;
  bool is_from_first_call_ = false;  // so far every load was held, and there was no pause
  TimePoint next_look_;
  ProbeOverhead overhead_;
};

}  // namespace prof
