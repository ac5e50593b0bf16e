#pragma once

#include <string>
#include <vector>

#include "core/calls/probes.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/probes/bpf_programs.h"

namespace prof::platform {

// How uprobes are to be made on this kernel.
struct UprobeMethod {
  bool has_multi_link = false;  // otherwise each is a perf event, which takes up to 100 ms to close
  bool link_filters_by_process = false;
  bool times_calls = false;
  std::int32_t inner_call_cost = 0;
  std::int32_t step_cost = 0;
};

// Tries the kernel. Throws Error, naming the privilege, if this user may have no uprobes.
// PROF_UPROBES=perf in the environment chooses perf events, for testing them on a newer kernel.
UprobeMethod find_uprobe_method();

// Uprobes on one file, in one process, counted in the kernel. They outlast unloading and loading it again, and the
// kernel removes them if prof dies.
class Uprobes final : public PlacedProbes {
 public:
  Uprobes(const UprobeMethod& method, Pid pid, const std::string& path, const ProbePlan& plan);

  std::vector<SiteReading> take() override;

 private:
  struct Points {
    std::vector<std::uint64_t> offsets;
    std::vector<std::uint64_t> cookies;
  };

  void attach(const UprobeMethod& method, Pid pid, const std::string& path, const std::vector<bpf_insn>& code,
              const Points& points);

  const ProbePlan& plan_;
  Descriptor totals_;
  Descriptor callers_;
  Descriptor entries_;
  Descriptor starts_;
  Descriptor buckets_;
  std::vector<Descriptor> links_;
};

}  // namespace prof::platform
