#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/query/change.h"
#include "core/query/function_matcher.h"

namespace prof {

struct FunctionChange : MatchedFunction {
  Change own;  // Self plus External
  Change total;
  // Of each side: the runs that have it on a sampled stack, and its mean calls in those runs that counted them.
  std::array<std::size_t, 2> sampled_runs{};
  std::array<std::optional<std::uint64_t>, 2> calls;
  bool are_calls_complete = true;  // on both sides
};

struct RunTime {
  std::string name;
  double work = 1;
  double amount = 0;  // the selection's seconds or events, for each unit of work
  std::uint64_t samples = 0;
};

struct DiffSide {
  std::vector<RunTime> runs;
  std::optional<double> deviation;  // the standard deviation of their amounts, if there are several
};

struct Diff {
  std::array<DiffSide, 2> sides;
  Measure measure = Measure::Running;
  Quantity quantity;
  Change selection;
  std::vector<FunctionChange> functions;  // the significant first, then by the falling size of their own change

  bool has_several_runs() const { return sides[0].runs.size() > 1 || sides[1].runs.size() > 1; }
};

// If nothing really changed, at most 3% of diffs mark any function as significant, however many there are. The
// selection is marked in at most 1.5% with one run a side, and 5% with more.
Diff diff(const Sides& sides);
// The same for one run a side.
Diff diff(const Selection& before, const Selection& after, double work_before = 1, double work_after = 1);

}  // namespace prof
