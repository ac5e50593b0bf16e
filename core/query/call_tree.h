#pragma once

#include <cstdint>
#include <vector>

#include "core/query/grouping.h"

namespace prof {

// Stacks merged into a tree. Recursion is folded: where a run of calls repeats at once, as in f;f or f;g;f;g, it is
// kept once. That drops no function from a stack and adds no call, so the tree agrees with the other views.
struct CallTree {
  enum class Direction {
    TopDown,
    BottomUp,
    Callers,  // as BottomUp, but from the functions of Filter::callers_of, and with the time of their callees too
  };

  struct Node {
    enum class Kind : std::uint8_t {
      Code,
      Callee,     // another module's code, in which External time was spent
      Task,       // a process or thread, above the code
      Truncated,  // stands for the callers that a cut stack lacks
    };

    Kind kind = Kind::Code;
    bool is_recursive = false;
    CodeGroup code;
    TaskGroup task;
    // Top-down: Total is Self, plus the children, plus the External that no Callee child shows.
    // Bottom-up: Total is the time of the first node's own samples that came by this chain, and only it has the others.
    Times times;
    std::uint32_t parent = 0;
    std::vector<std::uint32_t> children;  // by falling Total
  };

  std::vector<Node> nodes;  // the first is the root, which stands for the whole selection

  // The chain of the largest children, from the root's, until more time stays than goes on or under 5% is left.
  std::vector<std::uint32_t> hottest_path() const;
};

CallTree call_tree(const Selection& selection, CallTree::Direction direction, GroupKeys keys = by_function);

}  // namespace prof
