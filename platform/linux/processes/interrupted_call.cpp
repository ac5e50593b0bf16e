#include "platform/linux/processes/interrupted_call.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "platform/linux/processes/traced_registers.h"

namespace prof::platform {

void restart_interrupted_call(pid_t tid, user_regs_struct& state) {
  constexpr std::array calls{SYS_epoll_wait,      SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_semop,   SYS_semtimedop,
                             SYS_rt_sigtimedwait, SYS_io_getevents, SYS_io_uring_enter, SYS_read,    SYS_readv,
                             SYS_write,           SYS_writev,       SYS_accept,         SYS_accept4, SYS_connect,
                             SYS_recvfrom,        SYS_recvmsg,      SYS_recvmmsg,       SYS_sendto,  SYS_sendmsg,
                             SYS_sendmmsg};
  // The same, and socketcall and ipc, through which older programs make most of them.
  constexpr std::array calls_of_32_bit{256 /* epoll_wait */,
                                       319 /* epoll_pwait */,
                                       441 /* epoll_pwait2 */,
                                       117 /* ipc */,
                                       420 /* semtimedop_time64 */,
                                       177 /* rt_sigtimedwait */,
                                       421 /* rt_sigtimedwait_time64 */,
                                       247 /* io_getevents */,
                                       426 /* io_uring_enter */,
                                       3 /* read */,
                                       145 /* readv */,
                                       4 /* write */,
                                       146 /* writev */,
                                       102 /* socketcall */,
                                       364 /* accept4 */,
                                       362 /* connect */,
                                       371 /* recvfrom */,
                                       372 /* recvmsg */,
                                       337 /* recvmmsg */,
                                       417 /* recvmmsg_time64 */,
                                       369 /* sendto */,
                                       370 /* sendmsg */,
                                       345 /* sendmmsg */};
  const auto is_among = [&](const auto& numbers) {
    return std::ranges::count(numbers, static_cast<long>(state.orig_rax)) > 0;
  };
  constexpr long restart_unless_handled = 514;  // the kernel's ERESTARTNOHAND: a real signal still gives EINTR
  if (static_cast<long>(state.rax) != -EINTR || !(is_32_bit(state) ? is_among(calls_of_32_bit) : is_among(calls)))
    return;
  state.rax = -restart_unless_handled;
  ptrace(PTRACE_SETREGS, tid, nullptr, &state);
}

}  // namespace prof::platform
