#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/calls/prober.h"
#include "platform/linux/probes/bpf_programs.h"
#include "platform/linux/probes/slow_call_ring.h"
#include "platform/linux/probes/uprobe_links.h"

namespace prof::platform {

struct UprobeMethod {
  UprobeSupport support;
  bool times_calls = false;
  // As in BpfSettings.
  std::int64_t inner_call_cost_ns = 0;
  std::int64_t step_cost_ns = 0;
};

// Uprobes on one file, in one process, counted in the kernel. They outlast unloading and loading it again, and the
// kernel removes them if prof dies.
class Uprobes final : public PlacedProbes {
 public:
  // The plan must be one for uprobes. Throws Error if they cannot be placed.
  Uprobes(const UprobeMethod& method, Pid pid, const std::string& path, const ProbePlan& plan);

  bool covers_every_load() const override { return true; }
  void drain() override;
  std::vector<SiteReading> take() override;

 private:
  void read_callers(std::vector<SiteReading>& readings) const;
  void read_latencies(std::vector<SiteReading>& readings) const;

  const ProbePlan& plan_;
  BpfMaps maps_;
  std::optional<SlowCallRing> slow_calls_;  // if calls are timed
  // Exits are probed for longer than entries, so that a call that was counted is also timed if it can be.
  std::vector<Descriptor> exit_links_;
  std::vector<Descriptor> entry_links_;
};

}  // namespace prof::platform
