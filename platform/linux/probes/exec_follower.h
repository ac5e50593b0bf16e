#pragma once

#include "platform/linux/probes/tracee.h"

namespace prof::platform {

enum class ExecResult {
  Begun,       // the thread is stopped before the new program's first instruction
  Failed,      // the thread goes on with its old program
  Lost,        // it has ended, has been stopped, or is doing something else
  Privileged,  // it is about to begin a program that would lose its privileges if it were traced
};

enum class AfterFailure : bool { Stop, KeepFollowing };

// Runs a thread that is about to call execve, through its few system calls until then.
ExecResult follow_exec(Pid pid, Tracee& thread, AfterFailure after_failure);

}  // namespace prof::platform
