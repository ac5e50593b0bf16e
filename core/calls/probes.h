#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/profile/calls.h"
#include "core/profile/module.h"

// What the recorder needs to know of probes. Every user of events includes this, so the rest is kept apart:
// probe_plan.h says where probes go, and prober.h puts them there.
namespace prof {

// The module to which samples that land in a probe are charged.
inline Module probes_module() { return {ProbesOrigin{}, "[probes]"}; }

// What the probes on one function measured.
struct SiteReading {
  std::string skip_reason;  // why it was not probed; empty if it was
  std::uint64_t calls = 0;
  std::map<std::uint64_t, std::uint64_t> own_callers;    // by return address in the module's terms
  std::map<std::uint64_t, std::uint64_t> other_callers;  // by return address in the process
  std::optional<Latency> latency;                        // its calls' starts count from the epoch of Clock
  std::uint64_t dropped_timings = 0;
};

}  // namespace prof
