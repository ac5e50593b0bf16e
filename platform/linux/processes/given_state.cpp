#include "platform/linux/processes/given_state.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>

#include "platform/linux/processes/signal_mask.h"

namespace prof::platform {
namespace {

// prof handles no signal. These and SIGCHLD are the only ones whose action it changes.
constexpr std::array signals_for_command{SIGQUIT, SIGUSR1, SIGUSR2};
constexpr std::array timer_kinds{ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};

struct GivenState {
  GivenState() {
    getrlimit(RLIMIT_NOFILE, &open_files);
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked_signals);
    sigpending(&pending_signals);
    save_action(SIGCHLD);
    for (const int signal : signals_for_command) save_action(signal);
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    prctl(PR_GET_PDEATHSIG, &parent_death_signal);
  }

  void save_action(int signal) {
    if (struct sigaction action{}; sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      sigaddset(&ignored_signals, signal);
  }

  void restore_action(int signal) const {
    std::signal(signal, sigismember(&ignored_signals, signal) == 1 ? SIG_IGN : SIG_DFL);
  }

  rlimit open_files{};
  sigset_t blocked_signals{};
  sigset_t pending_signals{};
  sigset_t ignored_signals{};
  int is_subreaper = 0;
  int parent_death_signal = 0;
  std::array<itimerval, timer_kinds.size()> timers{};  // what was left of each at the launch
};

// It is read at the first call.
GivenState& given() {
  static GivenState state;
  return state;
}

}  // namespace

void take_over_process() {
  given();
  // A stand-in cannot be written to, and closes at exec, so it behaves as the closed stream did. open() takes the
  // lowest free descriptor.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
  }
  // While it is ignored, the kernel discards children's exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t write_failures = signal_set({SIGPIPE, SIGXFSZ});
  pthread_sigmask(SIG_BLOCK, &write_failures, nullptr);
}

void raise_open_file_limit() {
  const rlimit raised{given().open_files.rlim_max, given().open_files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
}

void make_way_for_command() {
  const itimerval off{};
  for (std::size_t index = 0; index < timer_kinds.size(); ++index)
    setitimer(timer_kinds[index], &off, &given().timers[index]);
  for (const int signal : signals_for_command) std::signal(signal, SIG_IGN);
}

void restore_given_state() {
  const GivenState& state = given();
  setrlimit(RLIMIT_NOFILE, &state.open_files);
  prctl(PR_SET_CHILD_SUBREAPER, state.is_subreaper);
  prctl(PR_SET_PDEATHSIG, state.parent_death_signal);
  state.restore_action(SIGCHLD);
  for (const int signal : signals_for_command) state.restore_action(signal);
  // glibc's wrapper would leave out the two signals that its threads use.
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &state.blocked_signals, nullptr, NSIG / 8);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&state.pending_signals, signal) == 1) kill(getpid(), signal);
  }
  for (std::size_t index = 0; index < timer_kinds.size(); ++index)
    setitimer(timer_kinds[index], &state.timers[index], nullptr);
}

}  // namespace prof::platform
