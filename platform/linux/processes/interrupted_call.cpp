#include "platform/linux/processes/interrupted_call.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace prof::platform {

void restart_interrupted_call(pid_t tid, user_regs_struct& state) {
  constexpr std::array calls{SYS_epoll_wait,      SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_semop,   SYS_semtimedop,
                             SYS_rt_sigtimedwait, SYS_io_getevents, SYS_io_uring_enter, SYS_read,    SYS_readv,
                             SYS_write,           SYS_writev,       SYS_accept,         SYS_accept4, SYS_connect,
                             SYS_recvfrom,        SYS_recvmsg,      SYS_recvmmsg,       SYS_sendto,  SYS_sendmsg,
                             SYS_sendmmsg};
  constexpr long restart_unless_handled = 514;  // the kernel's ERESTARTNOHAND: a real signal still gives EINTR
  if (static_cast<long>(state.rax) != -EINTR ||
      std::ranges::find(calls, static_cast<long>(state.orig_rax)) == calls.end())
    return;
  state.rax = -restart_unless_handled;
  ptrace(PTRACE_SETREGS, tid, nullptr, &state);
}

}  // namespace prof::platform
