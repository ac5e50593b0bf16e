// The state of a process that an exec keeps, but that a fork does not copy or that glibc hides.
//
//   exec_state set COMMAND...    sets it, and runs the command in its own place
//   exec_state show              prints it

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  if (argc > 2 && std::string_view(argv[1]) == "set") {
    constexpr std::uint64_t threads_signals = std::uint64_t{3} << 31;  // 32 and 33
    const std::uint64_t blocked = threads_signals | 1 << (SIGUSR1 - 1);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, nullptr, sizeof blocked);
    kill(getpid(), SIGUSR1);
    alarm(1000);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    return execv(argv[2], argv + 2);
  }
  std::uint64_t blocked = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, nullptr, &blocked, sizeof blocked);
  sigset_t pending;
  sigpending(&pending);
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  int parent_death_signal = 0;
  prctl(PR_GET_PDEATHSIG, &parent_death_signal);
  std::printf("blocked: %lx\nSIGUSR1 pending: %d\nalarm: %d\nsubreaper: %d\nat the parent's death: %d\n", blocked,
              sigismember(&pending, SIGUSR1), alarm(0) > 0 ? 1 : 0, is_subreaper, parent_death_signal);
}
