#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// A time before and after, in seconds for each unit of work.
struct Change {
  double before = 0;
  double after = 0;
  bool is_significant = false;

  double seconds() const { return after - before; }
  // Nothing if there was no time before.
  std::optional<double> percent() const { return before > 0 ? std::optional(100 * seconds() / before) : std::nullopt; }
  // The test of `diff --fail-above`. Time that is new has grown by more than any percentage.
  bool grew_significantly_by(double least_percent) const {
    return is_significant && after > before * (1 + least_percent / 100);
  }
};

struct FunctionChange {
  std::string function;
  std::string module;
  std::string file;
  Change own;  // Self plus External
  Change total;
  bool was_sampled = false;
  bool is_sampled = false;
  std::optional<std::uint64_t> calls_before;
  std::optional<std::uint64_t> calls_after;
  bool are_calls_complete = true;  // on both sides
};

struct Diff {
  double work_before = 1;
  double work_after = 1;
  Change selection;
  std::vector<FunctionChange> functions;  // by the falling size of their own change
};

// Matches functions by module and name. A function's clones, split parts and inlined copies count as one, because a
// rebuild moves time among them. If nothing really changed, at most one diff in twenty marks anything as significant.
Diff diff(const Selection& before, const Selection& after, double work_before = 1, double work_after = 1);

}  // namespace prof
