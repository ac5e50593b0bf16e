#pragma once

#include <functional>
#include <string>

#include "core/calls/probes.h"
#include "core/profile/symbols.h"
#include "symbolize/image/image.h"

namespace prof {

// A site for each wanted function of a module whose symbols list every function: for uprobes in an ELF file, and for
// patching in a PE file. Split-off cold parts, thunks and stubs are no functions, and get none.
ProbePlan plan_probes(const Module& module, const Image& image, const ModuleSymbols& symbols, bool is_timed,
                      const std::function<bool(const std::string&)>& is_wanted);

}  // namespace prof
