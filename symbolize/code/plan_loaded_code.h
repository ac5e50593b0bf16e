#pragma once

#include <string>
#include <vector>

#include "core/calls/prober.h"
#include "core/record/symbolizer.h"
#include "symbolize/code/probe_planner.h"

namespace prof {

// Reads a loaded module's binary and the names of all its functions, and plans its probes. It can take seconds.
// Throws Error if the binary cannot be read, or has nothing to probe.
ProbePlan plan_loaded_code(const LoadedCode& code, const ProbeChoice& choice, Symbolizer& symbolizer,
                           const std::vector<std::string>& symbol_paths);

}  // namespace prof
