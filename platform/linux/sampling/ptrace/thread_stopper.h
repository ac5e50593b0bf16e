#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <optional>

#include "core/base/clock.h"
#include "core/profile/ids.h"
#include "core/record/thread_snapshot.h"

namespace prof::platform {

// Stops threads for a moment with ptrace. It attaches for each stop and detaches at once, so a thread is hardly ever
// traced: its signals, job control, forks and exit status are its own, and if prof dies the kernel lets it go.
// It assumes that SIGCHLD is blocked in every thread of prof's.
class ThreadStopper {
 public:
  // Called while the thread is stopped. `in_call` says whether that was in a system call.
  using Visit = std::function<void(Tid, const ThreadSnapshot&, bool in_call)>;

  ThreadStopper();

  // prof's own child, whose exit status is not this object's to take.
  void spare(Pid child) { spared_ = child; }

  // Asks a thread to stop, which it does when it next runs. Returns errno, or 0.
  int request(Pid pid, Tid tid);
  bool is_pending(Tid tid) const { return pending_.contains(tid); }
  bool has_pending() const { return !pending_.empty(); }

  // Visits and releases each thread that has stopped by now.
  void serve_stopped(const Visit& visit);
  // Likewise each that stops until then.
  void serve_until(TimePoint until, const Visit& visit);
  // Returns when no thread is left that could still stop.
  void release_all();

 private:
  struct Pending {
    Pid pid{};
    TimePoint since;
  };

  void serve(const siginfo_t& stop, const Visit& visit);
  void serve_pending(const Visit& visit);
  void forget_ended();

  sigset_t child_signals_;
  std::optional<Pid> spared_;
  std::map<Tid, Pending> pending_;
};

}  // namespace prof::platform
