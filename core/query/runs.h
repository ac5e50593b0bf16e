#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "core/query/selection.h"

// The recordings that a diff compares.
namespace prof {

struct Run {
  std::string name;  // of its file
  const Profile* profile = nullptr;
  const Selection* selection = nullptr;  // null if it has none of the functions that --function names
  double work = 1;
  std::string event;  // that is compared; empty for time
};

// The runs before, and those after. Neither side is empty.
using Sides = std::array<std::vector<Run>, 2>;
inline constexpr std::array side_names{"before", "after"};

// Applies one filter to every run. A short function or a minor module can go unsampled in some, so a name has to match
// in only one. A run that has none of the chosen functions took no time; one that has none of the chosen modules,
// processes or threads is an error, and so is a side that has none of the functions.
class SelectedRuns {
 public:
  // The profiles must outlive it. Unless `per_function` is empty, each run's work becomes its counted calls to that.
  // Throws Error, naming the run.
  SelectedRuns(Sides sides, const Filter& filter, const std::string& per_function);
  SelectedRuns(const SelectedRuns&) = delete;
  SelectedRuns& operator=(const SelectedRuns&) = delete;

  const Sides& sides() const { return sides_; }

 private:
  Sides sides_;
  std::deque<Selection> selections_;
};

// The selection of a side's first run that has one.
const Selection& first_selection(const std::vector<Run>& side);

}  // namespace prof
