// watchful MODE PLUGIN: does what probes could disturb, and exits with 1 if they did.
//
//   spin      keeps known values in its registers and flags, until the file `end` exists
//   sleep     sleeps and polls likewise, and checks that no wait is cut short
//   signals   calls the plugin while timer signals, whose handler calls it too, keep coming
//   fork      makes 10 calls in each of 20 forked children, the last of which outlives it
//   wait      waits in epoll_wait while children end, and only then loads the plugin

#include <dlfcn.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <string_view>

namespace {

using Round = void (*)(unsigned);

Round load(const char* plugin, const char* function) {
  return reinterpret_cast<Round>(dlsym(dlopen(plugin, RTLD_NOW), function));
}

bool should_end() { return access("end", F_OK) == 0; }

bool keeps_registers() {
  bool is_kept = false;
  __asm__ volatile(
      "mov $1, %%eax; mov $2, %%ecx; mov $3, %%edx; mov $4, %%esi; mov $5, %%edi; mov $6, %%r11d\n"
      "mov $3000000, %%r8d; stc\n"
      "1: dec %%r8d; jnz 1b\n"  // which leaves the carry flag
      "adc %%rcx, %%rax; add %%rdx, %%rax; add %%rsi, %%rax; add %%rdi, %%rax; add %%r11, %%rax; cmp $22, %%rax"
      : "=@ccz"(is_kept)
      :
      : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r11");
  return is_kept;
}

bool sleeps_whole() {
  const timespec length{0, 20'000'000};
  return nanosleep(&length, nullptr) == 0;
}

int call_under_signals(const char* plugin) {
  static const Round round = load(plugin, "plugin_round");
  static const Round in_handler = load(plugin, "cheap");
  static std::atomic<int> signals = 0;
  std::signal(SIGALRM, [](int) { in_handler(++signals); });
  const itimerval every{{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &every, nullptr);
  for (unsigned number = 0; number < 5000; ++number) round(number);
  std::signal(SIGALRM, SIG_IGN);
  std::printf("%d\n", signals.load());
  return 0;
}

void call_in_child(Round round) {
  for (unsigned number = 0; number < 10; ++number) round(number);
  _exit(0);
}

int call_in_forks(const char* plugin) {
  const Round round = load(plugin, "plugin_round");
  for (int child = 0; child < 19; ++child) {
    if (fork() == 0) call_in_child(round);
    wait(nullptr);
  }
  const pid_t parent = getpid();
  if (fork() != 0) return 0;
  while (getppid() == parent) usleep(1000);
  usleep(400'000);  // so that prof has noticed its parent's end
  call_in_child(round);
  return 0;
}

int wait_before_loading(const char* plugin) {
  const int poller = epoll_create1(0);
  for (int round = 0; round < 5; ++round) {
    if (fork() == 0) _exit(usleep(5000));
    epoll_event event{};
    if (epoll_wait(poller, &event, 1, 30) != 0) return 1;
  }
  load(plugin, "plugin_round")(1);
  return 0;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view mode = argv[1];
  if (mode == "signals") return call_under_signals(argv[2]);
  if (mode == "fork") return call_in_forks(argv[2]);
  if (mode == "wait") return wait_before_loading(argv[2]);

  const Round round = load(argv[2], "plugin_round");
  std::printf("pid %d .\n", getpid());
  std::fflush(stdout);
  while (!should_end()) {
    if (!(mode == "spin" ? keeps_registers() : sleeps_whole())) return 1;
    round(1);
  }
  return 0;
}
