#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/base/text/split.h"
#include "platform/linux/probes/load_holder.h"
#include "platform/linux/probes/uprobe_cost.h"
#include "platform/linux/probes/uprobes.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/make_prober.h"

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

// A file that is rebuilt in place keeps its inode, so the time at which it was written is mixed in.
std::uint64_t version_of(std::uint64_t inode, const timespec& written) {
  return inode ^ static_cast<std::uint64_t>(written.tv_sec) << 32 ^ written.tv_nsec;
}

// A command is held only until its first load of a wanted module, since uprobes stay with a file across loads.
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

  void hold_at_loads(Pid pid, OnLoad on_load) override {
    holder_.emplace(pid, [this, on_load = std::move(on_load)](Pid loader) {
      return std::ranges::count_if(loaded(loader), [&](const LoadedCode& code) { return on_load(loader, code); }) > 0;
    });
  }
  void release() override { holder_.reset(); }

  std::vector<LoadedCode> loaded(Pid pid) override {
    std::vector<LoadedCode> all;
    for (const MemoryRegion& region : read_regions(pid).value_or(std::vector<MemoryRegion>{})) {
      if (!region.is_code || region.inode == 0) continue;
      // This leads to the mapped file even if it has been replaced, but only root may follow it.
      std::string location = proc_path(pid, fmt::format("map_files/{:x}-{:x}", region.start, region.end));
      struct stat status{};
      if (stat(location.c_str(), &status) != 0) location = proc_path(pid, "root" + region.path);
      if (stat(location.c_str(), &status) != 0) continue;
      all.push_back({std::string(without_deleted_mark(region.path)), location, region.inode,
                     version_of(region.inode, status.st_mtim)});
    }
    return all;
  }

  std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) override {
    return std::make_unique<Uprobes>(method_, pid, code.readable_path, plan);
  }

  bool times_calls() const override { return method_.times_calls; }
  std::uint64_t cost_ns() const override { return method_.inner_call_cost_ns; }
  std::uint64_t bias_ns() const override { return bias_ns_; }

 private:
  UprobeMethod method_;
  std::int64_t bias_ns_ = 0;
  std::optional<LoadHolder> holder_;
};

}  // namespace

std::unique_ptr<Prober> make_prober(bool times_calls, EventQueue& events) {
  return std::make_unique<UprobeProber>(times_calls, events);
}

}  // namespace prof::platform
