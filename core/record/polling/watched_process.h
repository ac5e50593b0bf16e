#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/record/polling/module_tracker.h"
#include "core/record/polling/watched_thread.h"

namespace prof {

// One process under the polling sampler. Nothing tells of changes to its threads, so they are listed every few
// milliseconds, and one that comes and goes in between is missed.
class WatchedProcess {
 public:
  WatchedProcess(Pid pid, std::unique_ptr<PolledProcess> process, EarlierTime earlier, PollingContext& context);
  WatchedProcess(const WatchedProcess&) = delete;

  // Once it is true, it stays so.
  bool has_ended();
  // Its CPU time, pauses left out.
  CpuTime used();

  // Lists its threads again if that is due, and returns whichever of its children that shows.
  std::vector<Pid> refresh();

  // Polls its busy threads, and those idle ones that are due and fit in `idle_budget`, longest overdue first.
  void tick(Nanoseconds idle_budget);
  void handle(Stop stop);
  void inspect_waits(Nanoseconds elapsed);

  // These two are called just before the context changes its state.
  void pause();
  void resume();
  // After this it is of no more use, except for used().
  void finish();

 private:
  void list_threads(EarlierTime earlier);
  void end_thread(Tid tid, WatchedThread& thread);
  void publish();

  Pid pid_;
  std::unique_ptr<PolledProcess> process_;
  PollingContext& context_;
  ModuleTracker modules_;
  std::vector<Event> held_;  // until the modules have been checked
  std::map<Tid, WatchedThread> threads_;
  Chore listing_;
  Chore checking_idle_threads_;
  bool has_ended_ = false;

  CpuTime used_by_ended_threads_;
  CpuTime uncounted_;                      // of the process's own clock
  std::optional<CpuTime> clock_at_pause_;  // likewise
};

}  // namespace prof
