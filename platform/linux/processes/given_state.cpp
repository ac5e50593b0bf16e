#include "platform/linux/processes/given_state.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "platform/linux/processes/signal_mask.h"

namespace prof::platform {
namespace {

// prof handles no signal, and SIGCHLD is the only one whose action it changes.
struct GivenState {
  GivenState() {
    getrlimit(RLIMIT_NOFILE, &open_files);
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked_signals);
    sigaction(SIGCHLD, nullptr, &on_child);
  }

  rlimit open_files{};
  sigset_t blocked_signals{};
  struct sigaction on_child{};
};

// It is read at the first call.
const GivenState& given() {
  static const GivenState state;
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

void restore_given_state() {
  setrlimit(RLIMIT_NOFILE, &given().open_files);
  sigaction(SIGCHLD, &given().on_child, nullptr);
  sigprocmask(SIG_SETMASK, &given().blocked_signals, nullptr);
}

}  // namespace prof::platform
