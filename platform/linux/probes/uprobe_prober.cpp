#include "platform/linux/probes/uprobe_prober.h"

#include "core/base/text/split.h"
#include "platform/linux/probes/uprobe_cost.h"
#include "platform/linux/probes/uprobes.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

// The kernel's entries for breakpoints and single steps, through which all of a uprobe's time goes.
// kallsyms gives no sizes, but is sorted by address, so each ends where the next line's symbol starts.
ProbesPlaced find_trap_entries() {
  ProbesPlaced traps;
  const std::string list = read_file("/proc/kallsyms").value_or("");
  bool follows_trap = false;
  for (std::string_view line : split(list, '\n')) {
    const bool is_trap = line.ends_with(" asm_exc_int3") || line.ends_with(" asm_exc_debug");
    if (is_trap || follows_trap) {
      const std::uint64_t address = take_number(line, 16);
      if (follows_trap) traps.kernel_entries.back().second = address;
      if (is_trap) traps.kernel_entries.emplace_back(address, 0);
    }
    follows_trap = is_trap;
  }
  return traps;
}

class UprobeProber final : public Prober {
 public:
  UprobeProber(bool times_calls, EventQueue& events) : method_{find_uprobe_support(), times_calls} {
    const auto [emulated, stepped] = measure_uprobe_costs(method_.support, times_calls);
    // Which of the two kinds a call is of is not tracked, so each is taken to cost their mean.
    method_.inner_call_cost_ns = (emulated.added_ns + stepped.added_ns) / 2;
    method_.step_cost_ns = stepped.bias_ns - emulated.bias_ns;
    bias_ns_ = emulated.bias_ns;
    events.push({{}, find_trap_entries()});
  }

  ProbeTechnique technique() const override { return ProbeTechnique::Uprobe; }

  std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) override {
    return std::make_unique<Uprobes>(method_, pid, code.readable_path, plan);
  }

  bool times_calls() const override { return method_.times_calls; }
  std::uint64_t cost_ns() const override { return method_.inner_call_cost_ns; }
  std::uint64_t bias_ns() const override { return bias_ns_; }

 private:
  UprobeMethod method_;
  std::int64_t bias_ns_ = 0;
};

}  // namespace

std::unique_ptr<Prober> make_uprobe_prober(bool times_calls, EventQueue& events) {
  return std::make_unique<UprobeProber>(times_calls, events);
}

}  // namespace prof::platform
