#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/profile/task_ids.h"
#include "core/record/event.h"
#include "core/record/joining/stack_joiner.h"
#include "core/record/unwinder.h"

namespace prof {

// The processes and threads that are alive at the recorder's place in the events. Each enters the profile with its
// first sample, so a host's idle threads and a shell's short children leave nothing behind.
class ProcessTable {
 public:
  explicit ProcessTable(Profile& profile) : profile_(profile) {}

  void apply(const ProcessStarted& event);
  void apply(const ProcessRenamed& event);
  void apply(const ProcessEnded& event);
  void apply(const ThreadStarted& event);
  void apply(const ThreadRenamed& event);
  void apply(const ThreadEnded& event);
  void apply(const CodeMapped& event);
  void apply(const CodeUnmapped& event);
  void apply(const GeneratedCodeOpened& event) { processes_[event.pid].space.set_generated_code(event.code); }

  const AddressSpace& address_space(Pid pid) { return processes_[pid].space; }
  ThreadId sampled_thread(Pid pid, Tid tid);
  // The same for time that is found out later. It also knows those that have ended since forget_ended(), and has a
  // stand-in for the threads or processes that cannot be told apart.
  ThreadId charged_thread(std::optional<Pid> pid, std::optional<Tid> tid);
  void forget_ended(const std::function<bool(Pid)>& is_still_needed);
  StackJoiner& joiner(Pid pid, Tid tid) { return processes_[pid].threads[tid].joiner; }
  // Each thread's joiner starts anew, as it must when the profile's stacks get other IDs.
  void reset_joiners();
  // Null if there is no such thread.
  LastWalk* last_walk(Pid pid, Tid tid);

  // Whether the profile's tables have grown enough since the last time.
  bool is_worth_recycling() const;
  // Frees the IDs of the profile's ended threads and processes, but for these threads'. Otherwise a server that starts
  // a thread for each request would fill the memory.
  void recycle_ids(const std::vector<ThreadId>& in_use);
  TaskIds take_reused_ids() { return std::exchange(reused_ids_, {}); }

 private:
  struct LiveThread {
    std::string name;
    std::optional<ThreadId> id;
    StackJoiner joiner;
    LastWalk last_walk;
  };
  struct LiveProcess {
    std::string name;
    std::optional<ProcessId> id;
    AddressSpace space;
    std::unordered_map<Tid, LiveThread> threads;
    std::unordered_map<Tid, LiveThread> ended_threads;
    LiveThread other_threads{"[other threads]"};
  };

  ThreadId enter(Pid pid, LiveProcess& process, Tid tid, LiveThread& thread);

  Profile& profile_;
  std::unordered_map<Pid, LiveProcess> processes_;
  std::unordered_map<Pid, LiveProcess> ended_processes_;
  LiveProcess other_processes_{"[other processes]"};
  TaskIds free_ids_;
  TaskIds reused_ids_;
  std::size_t threads_kept_ = 0;  // by the last recycling
};

}  // namespace prof
