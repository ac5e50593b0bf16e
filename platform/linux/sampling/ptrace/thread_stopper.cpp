#include "platform/linux/sampling/ptrace/thread_stopper.h"

#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "platform/linux/processes/proc_files.h"
#include "platform/linux/processes/signal_mask.h"
#include "platform/linux/sampling/sleep.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

// Most calls restart by themselves after a stop. These fail with EINTR instead, though they have done nothing.
void restart_interrupted_call(pid_t tid, user_regs_struct state) {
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

Registers registers_of(const user_regs_struct& state) {
  return {{state.rax, state.rcx, state.rdx, state.rbx, state.rsp, state.rbp, state.rsi, state.rdi, state.r8, state.r9,
           state.r10, state.r11, state.r12, state.r13, state.r14, state.r15, state.rip}};
}

}  // namespace

ThreadStopper::ThreadStopper() {
  const sigset_t signals = signal_set({SIGCHLD});
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  child_signals_ = Descriptor(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
}

int ThreadStopper::request(Pid pid, Tid tid) {
  if (ptrace(PTRACE_SEIZE, number(tid), nullptr, nullptr) != 0) return errno;
  ptrace(PTRACE_INTERRUPT, number(tid), nullptr, nullptr);
  pending_[tid] = {pid, Clock::now()};
  return 0;
}

void ThreadStopper::serve_stopped(const Visit& visit) {
  for (siginfo_t stop{}; waitid(P_ALL, 0, &stop, WSTOPPED | WNOHANG | __WALL) == 0 && stop.si_pid != 0; stop = {}) {
    if (stop.si_code != CLD_TRAPPED) continue;
    const bool is_event = stop.si_status >> 8 == PTRACE_EVENT_STOP;
    user_regs_struct state{};
    if (ptrace(PTRACE_GETREGS, stop.si_pid, nullptr, &state) == 0) {
      visit(static_cast<Tid>(stop.si_pid), registers_of(state), static_cast<long>(state.orig_rax) >= 0);
      // A stop for job control interrupts the call with or without prof.
      if (!is_event || (stop.si_status & 0xff) == SIGTRAP) restart_interrupted_call(stop.si_pid, state);
    }
    // If a signal stopped it first, that is passed on. One that was killed meanwhile stays pending, to be reaped.
    if (ptrace(PTRACE_DETACH, stop.si_pid, nullptr, static_cast<long>(is_event ? 0 : stop.si_status)) == 0)
      pending_.erase(static_cast<Tid>(stop.si_pid));
  }
}

// A traced thread that ends must be reaped by its tracer before its parent hears of it.
void ThreadStopper::forget_ended() {
  std::erase_if(pending_, [&](const auto& entry) {
    if (Clock::now() - entry.second.since < 2ms || spared_ == Pid{number(entry.first)}) return false;
    siginfo_t end{};
    if (waitid(P_PID, number(entry.first), &end, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return true;
    return end.si_pid != 0 && end.si_code != CLD_TRAPPED &&
           waitid(P_PID, number(entry.first), &end, WEXITED | WNOHANG | __WALL) == 0;
  });
}

void ThreadStopper::serve_until(Clock::time_point until, const Visit& visit) {
  do {
    std::array watched{pollfd{child_signals_.get(), POLLIN}};
    poll_until(watched, until);
    signalfd_siginfo signal{};
    if (watched[0].revents != 0) std::ignore = read(child_signals_.get(), &signal, sizeof signal);
    if (!pending_.empty() || watched[0].revents != 0) serve_stopped(visit);
  } while (Clock::now() < until);
  forget_ended();
}

void ThreadStopper::release_all() {
  const auto can_stop = [](const auto& entry) {
    const std::optional<TaskStatus> status = read_status(entry.second.pid, entry.first);
    return status && !status->has_ended();
  };
  do {
    serve_until(Clock::now() + 3ms, [](Tid, const Registers&, bool) {});
  } while (std::ranges::any_of(pending_, can_stop));
}

}  // namespace prof::platform
