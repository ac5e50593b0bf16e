// A plugin whose calls are known by construction. In each round:
//   plugin_round 1, fibonacci 15, steady 1, starts_with_call 1, tail_caller 1, leaf 2, never 0
// and, where there are exceptions, catcher 1 and thrower 1, which throws in every fourth round.

#include "tests/workloads/burn.h"

#define FUNCTION extern "C" SEPARATE

FUNCTION unsigned leaf(unsigned number) { return number * 2654435761U >> 7; }

FUNCTION unsigned never(unsigned number) {
  STAY_ON_STACK();
  return leaf(number) * leaf(number + 1);
}

FUNCTION unsigned fibonacci(unsigned number) {
  const unsigned result = number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
  STAY_ON_STACK();
  return result;
}

FUNCTION unsigned starts_with_call(unsigned number) { return leaf(number) + 1; }

FUNCTION unsigned tail_caller(unsigned number) { return leaf(number * 1000003); }

// About 8 microseconds.
EXPORTED void steady(unsigned /*number*/) { BURN(2000); }

// For the benchmarks: next to nothing, and the same with one atomic add.
EXPORTED void cheap(unsigned number) { __asm__ volatile("" ::"r"(number * 2654435761U)); }

EXPORTED void atomic_add(unsigned /*number*/) {
  static unsigned long long counter = 0;
  __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
}

#ifdef __cpp_exceptions
FUNCTION void thrower(unsigned number) {
  if (number % 4 == 0) throw 1;
}

FUNCTION void catcher(unsigned number) {
  try {
    thrower(number);
  } catch (int) {
    STAY_ON_STACK();
  }
}
#endif

EXPORTED void plugin_round(unsigned number) {
  steady(number);
  if (fibonacci(5) + starts_with_call(number) + tail_caller(number) == 1) never(number);
#ifdef __cpp_exceptions
  catcher(number);
#endif
  STAY_ON_STACK();
}
