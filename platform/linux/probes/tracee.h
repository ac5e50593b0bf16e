#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <memory>
#include <set>

#include "core/profile/ids.h"

namespace prof::platform {

// A thread that the calling thread holds in a ptrace stop. Destroying this lets it go as if it had never been stopped,
// and so does prof's death: a stop for a signal is never consumed, so the kernel still has that signal.
class Tracee {
 public:
  enum class Stop { Interrupted, JobControl, Signal, SystemCall, Exec };

  // The threads of one process that are held together. If it is killed or begins another program, one of them can be
  // waited for only once the others have been reaped.
  using Group = std::set<pid_t>;

  // Null if the thread has ended. Throws Error, with the reason, if it may not be traced.
  static std::unique_ptr<Tracee> stop(Pid pid, Tid tid, Group* group = nullptr);
  Tracee(const Tracee&) = delete;
  ~Tracee();

  // After an exec it is the process's ID.
  pid_t tid() const { return tid_; }
  Stop stop_kind() const;
  const user_regs_struct& registers() const { return registers_; }
  bool set_registers(const user_regs_struct& registers);

  // Lets it run, with the signal that it stopped for, until its next stop, which may be on entering or leaving a system
  // call. These two return false if it has ended.
  bool run_to_next_stop();
  // If it has stopped to take a signal, this lets it do so, and stops it again at the start of the handler.
  bool deliver_signals();

 private:
  Tracee(Pid pid, Tid tid, Group* group);

  bool wait();
  void reap_if_ended(pid_t tid) const;
  long signal_to_pass() const;

  Pid pid_;
  pid_t tid_;
  Group* group_;
  int status_ = 0;
  user_regs_struct registers_{};
};

}  // namespace prof::platform
