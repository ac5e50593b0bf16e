#pragma once

#include <cstdint>
#include <vector>

#include "core/calls/probe_plan.h"
#include "symbolize/code/module_code.h"

// Where Linux's uprobes go in one function.
namespace prof {

// A UprobeSite with no exits, or a SkippedSite if the kernel can probe nothing that every call runs. If the probe is
// past the entry, it is for the caller to check that nothing branches there.
ProbeSite::Probe choose_entry_uprobe(const FunctionCode& code);

// A tail jump does not end a call for its caller, so this follows those that stay within the module.
void add_exits(UprobeSite& site, const FunctionCode& code, const ModuleCode& module);

// The function's share of ProbePlan::probe_edges.
std::vector<std::uint64_t> uprobe_edges(const UprobeSite& site, const FunctionCode& code, bool times_calls);

}  // namespace prof
