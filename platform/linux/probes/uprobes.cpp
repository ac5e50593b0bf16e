#include "platform/linux/probes/uprobes.h"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

// Removing this many perf events, one at each entry, takes up to five seconds.
constexpr std::size_t most_perf_functions = 50;

template <class Key, class Value, class Visit>
void for_each_entry(const Descriptor& map, const Visit& visit) {
  Key key{};
  Value value{};
  for (const Key* last = nullptr; map && bpf_map_get_next_key(map.get(), last, &key) == 0; last = &key) {
    if (bpf_map_lookup_elem(map.get(), &key, &value) == 0) visit(key, value);
  }
}

BpfSettings settings_for(Pid pid, const UprobeMethod& method) {
  struct stat pid_namespace{};
  stat(proc_path(pid, "ns/pid").c_str(), &pid_namespace);
  // The kernel packs a device's numbers differently from stat: see MINORBITS in its kdev_t.h.
  constexpr int kernel_minor_bits = 20;
  const dev_t device = pid_namespace.st_dev;
  return {.namespace_device = std::uint64_t{major(device)} << kernel_minor_bits | minor(device),
          .namespace_inode = pid_namespace.st_ino,
          .pid = number(read_own_id(pid)),
          .inner_call_cost_ns = method.inner_call_cost_ns,
          .step_cost_ns = method.step_cost_ns,
          .shortest_reported_ns = SlowestCalls::shortest_ns};
}

}  // namespace

Uprobes::Uprobes(const UprobeMethod& method, Pid pid, const std::string& path, const ProbePlan& plan) : plan_(plan) {
  UprobePoints entries;
  UprobePoints exits;
  for (std::uint64_t function = 0; function < plan.sites.size(); ++function) {
    const auto* site = std::get_if<UprobeSite>(&plan.sites[function].probe);
    if (!site) continue;
    entries.add(plan.file_offset_of(site->address), site->is_emulated ? function : function | SingleStepped);
    for (const std::uint64_t exit : site->exits) exits.add(plan.file_offset_of(exit), function);
    for (const std::uint64_t jump : site->departures) exits.add(plan.file_offset_of(jump), function | Departs);
  }
  if (!method.support.has_multi_link && entries.file_offsets.size() > most_perf_functions) {
    throw Error(fmt::format("{} has {} functions, and before Linux 6.6 each uprobe takes a tenth of a second to remove",
                            plan.module.name(), entries.file_offsets.size()),
                fmt::format("choose at most {} with --function", most_perf_functions));
  }

  BpfPrograms programs = load_bpf_programs({.settings = settings_for(pid, method),
                                            .functions = plan.sites.size(),
                                            .times_calls = method.times_calls,
                                            .is_for_multi_link = method.support.has_multi_link});
  maps_ = std::move(programs.maps);
  if (method.times_calls) slow_calls_.emplace(maps_, pid);
  if (method.times_calls) exit_links_ = link_uprobes(method.support, programs.at_exit, pid, path, exits);
  entry_links_ = link_uprobes(method.support, programs.at_entry, pid, path, entries);
}

void Uprobes::drain() {
  if (slow_calls_) slow_calls_->drain();
}

std::vector<SiteReading> Uprobes::take() {
  entry_links_.clear();
  exit_links_.clear();
  std::vector<SiteReading> readings(plan_.sites.size());
  for_each_entry<std::uint32_t, FunctionTotals>(maps_.totals,
                                                [&](std::uint32_t function, const FunctionTotals& totals) {
                                                  readings[function].calls = totals.calls;
                                                  readings[function].dropped_timings = totals.dropped_timings;
                                                });
  read_callers(readings);
  read_latencies(readings);
  if (!slow_calls_) return readings;
  for (auto& [function, calls] : slow_calls_->take()) {
    if (std::optional<Latency>& latency = readings[function].latency) latency->slowest = std::move(calls);
  }
  return readings;
}

void Uprobes::read_callers(std::vector<SiteReading>& readings) const {
  for_each_entry<CallerKey, std::uint64_t>(maps_.callers, [&](const CallerKey& key, std::uint64_t calls) {
    // The module may have been loaded at several addresses by now, but the probe's address tells which this was.
    const std::uint64_t load_bias = key.probe_address - std::get<UprobeSite>(plan_.sites[key.function].probe).address;
    const std::uint64_t in_module = key.return_address - load_bias;
    SiteReading& reading = readings[key.function];
    // The call is just before its return address, which can be the first byte past the code.
    if (plan_.code.contains(in_module - 1)) {
      reading.own_callers[in_module] += calls;
    } else {
      reading.other_callers[key.return_address] += calls;
    }
  });
}

void Uprobes::read_latencies(std::vector<SiteReading>& readings) const {
  for_each_entry<BucketKey, Bucket>(maps_.buckets, [&](const BucketKey& key, const Bucket& bucket) {
    std::optional<Latency>& latency = readings[key.function].latency;
    if (!latency) latency.emplace();
    latency->buckets[key.shortest_ns] = bucket.calls;
    latency->total_ns += bucket.total_ns;
    latency->inner_probes_ns += bucket.inner_probes_ns;
    latency->longest_ns = std::max<std::uint64_t>(latency->longest_ns, bucket.longest_ns);
  });
}

}  // namespace prof::platform
