// Does what a careless tracer would disturb, and prints counts that are the same in every undisturbed run.

#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <thread>

#include "tests/workloads/burn.h"

namespace {

std::atomic<int>& signals_seen() {
  static std::atomic<int> count = 0;
  return count;
}

int interrupted_waits() {
  const int poller = epoll_create1(0);
  int count = 0;
  for (int round = 0; round < 60000; ++round) {
    epoll_event event{};
    BURN(2000);
    count += epoll_wait(poller, &event, 1, round % 100 == 0 ? 1 : 0) < 0 ? 1 : 0;
  }
  return count;
}

// Each child stops itself, is continued, and then begins another program.
int children_as_expected(const char* self) {
  int count = 0;
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      BURN(3000000);
      raise(SIGSTOP);
      _exit(execl(self, self, "child", nullptr));
    }
    int stop = 0;
    int end = 0;
    waitpid(child, &stop, WUNTRACED);
    kill(child, SIGCONT);
    waitpid(child, &end, 0);
    count += WIFSTOPPED(stop) && WIFEXITED(end) && WEXITSTATUS(end) == 42 ? 1 : 0;
  }
  return count;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    BURN(3000000);
    return 42;
  }
  std::signal(SIGUSR1, [](int) { ++signals_seen(); });
  int interrupted = 0;
  std::thread waiter([&] { interrupted = interrupted_waits(); });
  for (int round = 0; round < 50000; ++round) {
    BURN(1000);
    raise(SIGUSR1);
  }
  waiter.join();
  const int children = children_as_expected(argv[0]);
  std::printf("%d interrupted, %d signals, %d children\n", interrupted, signals_seen().load(), children);
  return 5;
}
