// A plugin with what is hard to show on the page: a recursion, a deep stack, a long line, and calls too quick to
// sample.

#include "tests/workloads/burn.h"

namespace awkward {

struct Parameter {};

static SEPARATE void recurse(unsigned depth) {
  if (depth > 0) recurse(depth - 1);
  BURN(depth == 0 ? 200'000 : 1);
}

static SEPARATE void innermost_of_a_deep_stack(Parameter /*unused*/) {
  BURN(600'000);  // this comment makes the line longer than the page's details are wide, and here is its end
}

template <int depth>
static SEPARATE void descend() {
  if constexpr (depth == 0) {
    innermost_of_a_deep_stack({});
  } else {
    descend<depth - 1>();
  }
  STAY_ON_STACK();
}

static SEPARATE void beside_the_hot_path() { BURN(250'000); }

static SEPARATE void side_branch() {
  beside_the_hot_path();
  STAY_ON_STACK();
}

template <int number>
static SEPARATE void quick() {
  BURN(1);
}

}  // namespace awkward

EXPORTED void plugin_round(unsigned /*number*/) {
  awkward::recurse(50);
  awkward::descend<40>();
  awkward::side_branch();
  STAY_ON_STACK();
}

EXPORTED void quick_calls(unsigned /*number*/) {
  awkward::quick<1>();
  awkward::quick<2>();
  awkward::quick<3>();
  STAY_ON_STACK();
}
