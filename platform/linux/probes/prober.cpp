#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text/split.h"
#include "platform/linux/probes/load_holder.h"
#include "platform/linux/probes/uprobes.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/make_prober.h"

// Empty functions, on which prof measures its own probes. The kernel emulates the first instruction of one, and
// single-steps that of the other. Each returns at its third byte.
extern "C" void prof_emulated_entry();
extern "C" void prof_stepped_entry();
__asm__(R"(
  .pushsection .text
prof_emulated_entry: push %rbp; pop %rbp; ret
prof_stepped_entry: xor %eax, %eax; ret
  .popsection
)");

namespace prof::platform {
namespace {

struct Measured {
  std::int32_t cost = 0;
  std::int32_t bias = 0;
};

std::int32_t median_ns(const std::optional<Latency>& latency, std::uint64_t calls) {
  std::uint64_t seen = 0;
  for (const auto& [low, count] : latency.value_or(Latency{}).buckets) {
    seen += count;
    if (2 * seen >= calls) return static_cast<std::int32_t>(low + low / 64);
  }
  return 0;
}

std::array<Measured, 2> measure_probes(const UprobeMethod& method) {
  constexpr int batches = 31;
  constexpr int batch_size = 100;
  const std::array functions{prof_emulated_entry, prof_stepped_entry};
  ProbePlan plan;
  for (const auto function : functions) {
    const auto address = reinterpret_cast<std::uint64_t>(function);
    plan.sites.push_back({.entry = address, .probe = address, .exits = {address + 2}});
  }
  for (const MemoryRegion& region : read_regions(static_cast<Pid>(getpid())).value_or(std::vector<MemoryRegion>{})) {
    if (plan.sites[0].entry - region.start < region.end - region.start)
      plan.file_offset_bias = static_cast<std::int64_t>(region.file_offset - region.start);
  }

  Uprobes probes(method, static_cast<Pid>(getpid()), "/proc/self/exe", plan);
  std::array<Measured, 2> measured;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    std::vector<Nanoseconds> times(batches);
    std::ranges::generate(times, [&] {
      const Clock::time_point start = Clock::now();
      for (int call = 0; call < batch_size; ++call) functions[index]();
      return Clock::now() - start;
    });
    std::ranges::sort(times);
    measured[index].cost = static_cast<std::int32_t>(times[batches / 2].count() / batch_size);
  }
  const std::vector<SiteReading> readings = probes.take();
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (readings[index].calls != batches * batch_size)
      throw Error("uprobes can be placed here, but do not count", "`prof doctor` tries them");
    measured[index].bias = median_ns(readings[index].latency, readings[index].calls);
  }
  return measured;
}

// The kernel's entries for breakpoints and single steps, through which all of a uprobe's time goes.
ProbesPlaced find_trap_entries() {
  ProbesPlaced traps;
  const std::string list = read_file("/proc/kallsyms").value_or("");
  bool is_open = false;
  for (std::string_view line : split(list, '\n')) {
    const bool is_trap = line.ends_with(" asm_exc_int3") || line.ends_with(" asm_exc_debug");
    if (std::exchange(is_open, is_trap)) traps.kernel_entries.back().second = take_number(line, 16);
    if (is_trap) traps.kernel_entries.emplace_back(take_number(line, 16), 0);
  }
  return traps;
}

class UprobeProber final : public Prober {
 public:
  UprobeProber(bool times_calls, EventQueue& events) : method_(find_uprobe_method()) {
    method_.times_calls = times_calls;
    const auto [emulated, stepped] = measure_probes(method_);
    method_.inner_call_cost = (emulated.cost + stepped.cost) / 2;
    method_.step_cost = stepped.bias - emulated.bias;
    bias_ = emulated.bias;
    events.push({{}, find_trap_entries()});
  }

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
                     region.inode ^ status.st_mtim.tv_sec << 32 ^ status.st_mtim.tv_nsec});
    }
    return all;
  }

  std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) override {
    return std::make_unique<Uprobes>(method_, pid, code.readable_path, plan);
  }

  std::uint64_t cost_ns() const override { return method_.inner_call_cost; }
  std::uint64_t bias_ns() const override { return bias_; }

 private:
  UprobeMethod method_;
  std::int32_t bias_ = 0;
  std::optional<LoadHolder> holder_;
};

}  // namespace

std::unique_ptr<Prober> make_prober(bool times_calls, EventQueue& events) {
  return std::make_unique<UprobeProber>(times_calls, events);
}

}  // namespace prof::platform
