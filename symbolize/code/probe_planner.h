#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "core/calls/probe_plan.h"
#include "core/profile/symbols.h"
#include "symbolize/image/image.h"

namespace prof {

struct ProbeChoice {
  ProbeTechnique technique{};
  bool times_calls = false;
  std::vector<std::string> functions;  // as typed after --function; all of them if there are none
  std::vector<std::string> excluded_functions;
};

// A site for each chosen function of a module whose symbols list every function that has a name. Split-off cold parts,
// thunks and import stubs are not functions, and get none. Throws Error, of kind Usage, if that leaves no site.
ProbePlan plan_probes(const Module& module, const Image& image, const ModuleSymbols& symbols, const ProbeChoice& choice,
                      const std::atomic<bool>& is_cancelled = false);

}  // namespace prof
