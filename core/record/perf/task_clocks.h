#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>

#include "core/record/family_clock.h"
#include "core/record/perf/task_tracker.h"

namespace prof {

// The CPU time of the processes under perf events, by the system's own clocks rather than by those events. It also
// notices a process that lives on without its events, which the kernel takes away when it begins a privileged program.
class TaskClocks {
 public:
  using ReadThread = std::function<std::optional<Nanoseconds>(Pid, Tid)>;

  TaskClocks(FamilyClock& family, TaskTracker& tasks, ReadThread read_thread, bool covers_kernel, EventQueue& events)
      : family_(family),
        tasks_(tasks),
        read_thread_(std::move(read_thread)),
        covers_kernel_(covers_kernel),
        events_(events) {}

  // For a thread that was there before the attach.
  void leave_out_earlier_time(Pid pid, Tid tid);

  // Do this often: a process's clock goes with it. Unless `counts` is set, what they have gained is dropped.
  void read_processes(bool counts, bool is_last = false);
  // Also reads each thread, and gives all since the last call.
  CpuUsed take_use(bool counts);

 private:
  struct WithoutEvents {
    int readings = 0;
    CpuTime time;
    bool is_refused = false;
  };

  void add_time_without_events(Pid pid, CpuTime time, bool is_last);

  FamilyClock& family_;
  TaskTracker& tasks_;
  ReadThread read_thread_;
  bool covers_kernel_;
  EventQueue& events_;

  std::map<Pid, CpuTime> gains_;
  CpuTime of_unread_children_;
  std::map<UnseenCause, Nanoseconds> out_of_sight_;
  std::map<Pid, WithoutEvents> without_events_;
  std::unordered_map<Tid, Nanoseconds> thread_clocks_;
};

}  // namespace prof
