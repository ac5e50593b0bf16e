// The stacks that are hard to unwind in 32-bit Linux code.

#include <alloca.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "tests/workloads/burn.h"

extern "C" SEPARATE void innermost() { BURN(20000); }

EXPORTED void plugin_round(unsigned /*number*/) {
  innermost();
  STAY_ON_STACK();
}

extern "C" SEPARATE void handler(int /*signal*/) {
  innermost();
  STAY_ON_STACK();
}

// The kernel makes another kind of frame for a handler that asks for the signal's details.
EXPORTED void through_signal(unsigned number) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = number % 2 == 0 ? SA_SIGINFO : 0;
  sigaction(SIGUSR1, &action, nullptr);
  std::raise(SIGUSR1);
  STAY_ON_STACK();
}

EXPORTED void in_vdso(unsigned /*number*/) {
  timespec time{};
  for (int count = 0; count < 3000; ++count) clock_gettime(CLOCK_MONOTONIC, &time);
}

EXPORTED void in_system_calls(unsigned /*number*/) {
  for (int count = 0; count < 300; ++count) getppid();
}

EXPORTED void through_realigned(unsigned number) {
  alignas(64) volatile char aligned = 0;
  auto* bytes = static_cast<volatile char*>(alloca(number % 100 + 1));
  bytes[0] = aligned;
  innermost();
  STAY_ON_STACK();
}
