#pragma once

#include <sys/types.h>
#include <sys/user.h>

namespace prof::platform {

// Most system calls restart by themselves after a ptrace stop. Some fail with EINTR instead, though they have done
// nothing. If the stopped thread, whose registers these are, is in one of those, this makes it restart too.
void restart_interrupted_call(pid_t tid, user_regs_struct& state);

}  // namespace prof::platform
