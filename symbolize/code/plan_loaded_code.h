#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/calls/patching/stub_layout.h"
#include "core/calls/prober.h"
#include "core/record/symbolizer.h"
#include "symbolize/code/probe_planner.h"

namespace prof {

// Reads a loaded module's binary and the names of all its functions, and plans its probes. It can take seconds.
// Throws Error if the binary cannot be read, or has nothing to probe.
ProbePlan plan_loaded_code(const LoadedCode& code, const ProbeChoice& choice, Symbolizer& symbolizer,
                           const std::vector<std::string>& symbol_paths, const std::atomic<bool>& is_cancelled);

// Hooks at those of these functions that an ELF file exports, each of which calls its routine. It reads nothing else of
// the file, so it is quick, and is only for functions that nothing enters in the middle.
ProbePlan plan_export_hooks(const LoadedCode& code, const std::map<std::string, stubs::Routine>& exports);

}  // namespace prof
