#pragma once

#include <string>
#include <vector>

#include "core/query/runs.h"

// What can make a comparison of runs mislead, other than their noise.
namespace prof {

// A recording that is given twice, under any name, would pass for two runs that agree. This drops its repeats within a
// side, and returns a warning for each. With several runs, it throws Error for one that is on both sides.
std::vector<std::string> drop_repeated_runs(Sides& sides);

// Sentences about ways in which the selected runs are not alike. `has_work` says that times are for each unit of work.
std::vector<std::string> comparison_warnings(const Sides& sides, bool has_work);

// The runs' health notes, each after its file's name. Notes that differ only in their figures are given once a side.
std::vector<std::string> health_notes(const Sides& sides);

}  // namespace prof
