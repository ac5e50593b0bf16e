// A library to strip: its hot code has no exported name, and lies just after an export that is never called.

#include "tests/workloads/burn.h"

// GCC would otherwise put the static functions first.
#ifdef __clang__
#define IN_ORDER
#else
#define IN_ORDER __attribute__((no_reorder))
#endif

EXPORTED IN_ORDER unsigned cold_export(unsigned number) { return number + 1; }

static SEPARATE IN_ORDER void hot_leaf() { BURN(20000); }

static SEPARATE IN_ORDER void hot_caller() {
  BURN(20000);
  hot_leaf();
  STAY_ON_STACK();
}

EXPORTED void plugin_round(unsigned /*number*/) {
  hot_caller();
  STAY_ON_STACK();
}
