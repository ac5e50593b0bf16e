// A plugin whose three functions cost 6 : 3 : 1. NAMESPACE tells its builds apart, and SIX changes the first cost.

#include "tests/workloads/burn.h"

#ifndef NAMESPACE
#define NAMESPACE dsp
#endif
#ifndef SIX
#define SIX 6
#endif

namespace NAMESPACE {

SEPARATE void six(unsigned unit) {
  BURN(SIX * unit);  // the line of six
}

static SEPARATE void three(unsigned unit) {
  BURN(3 * unit);  // the line of three
}

static inline __attribute__((always_inline)) void inlined(unsigned unit) {
  BURN(unit);  // the line of inlined
}

SEPARATE void one(unsigned unit) {
  inlined(unit);
  STAY_ON_STACK();
}

}  // namespace NAMESPACE

// A round takes about a third of a millisecond. Its length varies, so that it cannot keep step with a sampler.
EXPORTED void plugin_round(unsigned number) {
  const unsigned unit = 5000 + number * 2654435761U % 5003;
  NAMESPACE::six(unit);  // the call of six
  NAMESPACE::three(unit);
  NAMESPACE::one(unit);
  STAY_ON_STACK();
}
