#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// Who calls whom, in gprof's terms but from real stacks: an arc has the time of the samples that hold that call, once
// each. The code in which External time was spent has entries too, so that every entry's children add up.
struct CallGraph {
  struct Arc {
    std::size_t caller = 0;  // positions in `entries`
    std::size_t callee = 0;
    Cost self;      // the callee was the innermost
    Cost children;  // it was not
    std::optional<std::uint64_t> calls;

    Cost total() const { return self + children; }
  };

  // A function or, without one, a cycle as a whole.
  struct Entry {
    std::optional<FunctionId> function;
    bool is_external = false;
    std::size_t cycle = 0;  // counted from 1; 0 for a function that is in none
    Cost self;
    Cost children;
    std::optional<std::uint64_t> calls;
    bool are_calls_complete = true;
    std::vector<std::size_t> callers;  // positions in `arcs`, by rising time
    std::vector<std::size_t> callees;  // by falling time
    std::vector<std::size_t> members;  // of a cycle; positions in `entries`

    Cost total() const { return self + children; }
  };

  std::vector<Entry> entries;  // by falling total
  std::vector<Arc> arcs;
};

// With `all_functions`, those of the shown modules that have no samples get entries too.
CallGraph call_graph(const Selection& selection, bool all_functions = false);

}  // namespace prof
