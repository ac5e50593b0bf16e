// A plugin whose slow calls are slow because they wait.

#include <ctime>

#include "tests/workloads/burn.h"

extern "C" SEPARATE void wait_for_disk() {
  const timespec time{0, 60'000'000};
  nanosleep(&time, nullptr);
  STAY_ON_STACK();
}

// One call in 50 is blocked for 60 ms.
EXPORTED void plugin_round(unsigned number) {
  BURN(2000);
  if (number % 50 == 49) wait_for_disk();
  STAY_ON_STACK();
}
