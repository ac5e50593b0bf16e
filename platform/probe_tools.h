#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/calls/call_counter.h"
#include "core/calls/patching/local_stubs.h"

namespace prof::platform {

// Plans hooks at those of these functions that a library of the system exports.
using PlanExportHooks = std::function<ProbePlan(const LoadedCode&, const std::map<std::string, stubs::Routine>&)>;

struct ProbeOptions {
  std::optional<ProbeTechnique> technique;  // nothing for patches, and uprobes where those are refused
  bool times_calls = false;
  PlanExportHooks plan_export_hooks;
};

// Throws Error, saying what is needed, if this user or system cannot have probes of the technique that was asked for.
ProbeTools make_probe_tools(const ProbeOptions& options, EventQueue& events);

// Throws Error if prof itself may have no executable memory.
std::unique_ptr<OwnCode> make_own_code();

}  // namespace prof::platform
