#pragma once

#include <cstdint>
#include <vector>

#include "core/calls/probe_plan.h"
#include "symbolize/code/instruction.h"

// Where Linux's uprobes go in one function. The code is the function's, from its entry, followed by its cold parts.
namespace prof {

// A UprobeSite, or a SkippedSite if the kernel can probe nothing that every call runs. If the probe is past the entry,
// it is for the caller to check that nothing branches there.
ProbeSite::Probe choose_uprobes(const std::vector<Instruction>& code);

// The function's share of ProbePlan::probe_edges.
std::vector<std::uint64_t> uprobe_edges(const UprobeSite& site, const std::vector<Instruction>& code, bool times_calls);

}  // namespace prof
