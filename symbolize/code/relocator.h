#pragma once

#include <vector>

#include "core/calls/probe_plan.h"
#include "symbolize/code/instruction.h"

namespace prof {

// Rewrites the instructions that a jump at a function's entry would overwrite, so that they do the same from a stub.
// The code is the function's, from its entry, and is not empty. The result is a PatchSite, or a SkippedSite if they
// cannot be moved. Whether anything branches into those bytes is for the caller to check.
ProbeSite::Probe relocate_first_instructions(const std::vector<Instruction>& code);

}  // namespace prof
