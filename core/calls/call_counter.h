#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/calls/placements.h"
#include "core/calls/plan_cache.h"
#include "core/calls/prober.h"
#include "core/record/event_queue.h"
#include "core/record/process_directory.h"

namespace prof {

// A system's means of counting calls.
struct ProbeTools {
  std::unique_ptr<LoadWatcher> watcher;
  std::unique_ptr<Prober> prober;
  // Makes the prober to try in a process that refuses the first. Empty if there is none; it may throw Error.
  std::function<std::unique_ptr<Prober>()> make_fallback;
};

// Decides when probes go in and come out. It keeps them in the chosen modules of every process that is being sampled.
// If a module cannot be probed it pushes a note, and carries on.
//
// It learns of a module in one of two ways. A held process waits at the load until the probes are in, so no call is
// missed. Any other load is found by polling, when the module may have been running for a while. A launched command and
// its descendants are held from their start, and any other process once prof has attached to it or probed it.
//
// Its methods are for the sampling thread. Held loads arrive on a thread of the watcher's.
class CallCounter {
 public:
  // How often poll() looks for loads and unloads, which takes a listing of the machine's processes.
  static constexpr std::chrono::milliseconds look_interval{120};
  // The same while a plan is being made, as calls are being missed. It is one round of the sampling loop.
  static constexpr std::chrono::milliseconds plan_wait_interval{10};

  // `modules` are as the user typed them.
  CallCounter(std::vector<std::string> modules, StartPlan start_plan, ProbeTools tools,
              std::unique_ptr<ProcessDirectory> directory, EventQueue& events, const TimeSource& time);
  ~CallCounter();

  // For a launched command that has not yet begun.
  void hold_command(Pid pid, bool is_paused);
  // For a process that the user has named, so that a module which it loads later is counted from its first call.
  void hold_running(Pid pid);
  // Call it between rounds of sampling. It never waits for a plan.
  void poll(const std::function<bool(Pid)>& is_sampled, bool is_paused);
  // When the first probes went in; the present while they are being prepared. Nothing before a module has been found.
  std::optional<TimePoint> start_of_counting() const;
  // Removes every probe, and notes it if nothing was found to count or if counting cost much.
  void finish();

 private:
  enum class Found : bool { ByPolling, Held };
  enum class Progress : std::uint8_t { Done, AwaitsPlan, AwaitsProcess };

  void on_held_change(Pid pid);
  void look(const std::function<bool(Pid)>& is_sampled);
  void find_candidates();
  Progress probe_running(Pid pid, TimePoint candidate_since);
  void try_to_hold(Pid pid) const;
  bool adopt(Pid pid, const LoadedCode& code);
  // It waits for the plan. False if the process is not ready for probes yet.
  bool place(Pid pid, const LoadedCode& code, Found found);
  void place_by(Prober& prober, Placements::Placement& placement);
  void place_by_fallback(const Error& refusal, Placements::Placement& placement);
  void remove_all();
  std::vector<std::string> names_never_found() const;
  void note(std::string text) { events_.push({{}, Noted{std::move(text)}}); }

  std::vector<std::string> modules_;
  PlanCache plans_;  // before the probers, which refer to its plans
  ProbeTools tools_;
  std::unique_ptr<Prober> fallback_;
  std::unique_ptr<ProcessDirectory> directory_;
  EventQueue& events_;
  const TimeSource& time_;

  static constexpr TimePoint not_found = TimePoint::min();
  static constexpr TimePoint preparing = TimePoint::max();
  std::atomic<TimePoint> start_of_counting_ = not_found;

  std::mutex mutex_;  // guards the plans, the probers and all below
  Placements placements_;
  // Processes that may have a wanted module that lacks its probes, and since when.
  std::map<Pid, TimePoint> candidates_;
  std::set<std::string> found_names_;  // of modules_, and of the names in its lists
  bool has_outcome_ = false;           // probes have been placed somewhere, or a note has said why not
  bool has_looked_ = false;
  bool is_paused_ = false;
  TimePoint next_look_;
};

}  // namespace prof
