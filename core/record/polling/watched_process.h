#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/record/polling/module_tracker.h"
#include "core/record/polling/process_account.h"

namespace prof {

// One process under the polling sampler. Nothing tells of changes to its threads, so they are listed every few
// milliseconds, and one that comes and goes in between is missed.
class WatchedProcess {
 public:
  WatchedProcess(Pid pid, std::unique_ptr<PolledProcess> process, EarlierTime earlier, PollingContext& context);
  WatchedProcess(const WatchedProcess&) = delete;

  // Once it is true, it stays so.
  bool has_ended();
  // It may be slow. Its time is known only up to the last such reading, because the clock can go with the process.
  void read_clock();
  // Adds the CPU time that it has used since the last call, and pushes the samples of that time.
  void report_use(CpuUsed& used);

  // Lists its threads again if that is due, and returns whichever of its children that shows.
  std::vector<Pid> refresh();

  // Looks at its busy threads, and at as many others as fit in its share of what the system's traits allow.
  void tick(std::size_t processes, Nanoseconds jitter);
  void handle(Stop stop);
  void inspect_waits(Nanoseconds elapsed);

  // These two are called just before the context changes its state.
  void pause();
  void resume();
  // After this it is of no more use, except for report_use().
  void finish();

 private:
  void list_threads(EarlierTime earlier);
  void end_thread(Tid tid, WatchedThread& thread);
  void publish();
  void rename_threads_after(ModuleTracker::Program program);
  Tick next_tick(TimePoint now, Nanoseconds jitter);
  void look_at_overdue(const Tick& tick, Nanoseconds budget);
  void look_at(const std::vector<WatchedThread*>& threads, const Tick& tick, Nanoseconds budget);

  Pid pid_;
  std::unique_ptr<PolledProcess> process_;
  PollingContext& context_;
  ModuleTracker modules_;
  std::vector<Event> held_;  // until the modules have been checked
  WatchedThreads threads_;
  ProcessAccount account_;
  Chore listing_;
  struct Listing {
    TimePoint time;
    Nanoseconds cost{};
    std::optional<std::string> change_mark;  // from just before it
    bool has_modules = false;                // they have been listed since that mark was read
  };
  Listing last_listing_;
  Chore checking_idle_threads_;
  bool has_ended_ = false;

  // When the process's clock gains time that its threads' clocks have not shown, the idle ones are read at full speed.
  Chore reading_idle_threads_;
  TimePoint searches_until_;

  Chore reading_marks_;
  std::uint64_t ticks_ = 0;
  TimePoint last_tick_;
  Nanoseconds usual_interval_{};  // between ticks: a moving average
};

}  // namespace prof
