// A plugin whose slow calls are slow because they wait.

#include <ctime>

#include "tests/workloads/burn.h"

extern "C" SEPARATE void wait_for_disk() {
  const timespec time{0, 60'000'000};
  nanosleep(&time, nullptr);
  STAY_ON_STACK();
}

// One call in 50 is blocked for 60 ms.
EXPORTED void plugin_round(unsigned /*number*/) {
  static unsigned calls = 0;
  BURN(2000);
  if (++calls % 50 == 0) wait_for_disk();
  STAY_ON_STACK();
}
