#pragma once

#include <vector>

#include "core/calls/probes.h"
#include "symbolize/code/disassembler.h"

namespace prof {

// Fills in what a site needs for its first five bytes to become a jump, or else why they cannot.
void move_first_instructions(ProbeSite& site, const std::vector<Instruction>& code);

}  // namespace prof
