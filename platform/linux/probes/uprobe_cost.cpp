#include "platform/linux/probes/uprobe_cost.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "platform/linux/processes/proc_files.h"

// The kernel emulates a push, and single-steps an xor.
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

using EmptyFunction = void (*)();

constexpr std::uint64_t return_offset = 2;  // in both functions

// A batch is long enough to hide the cost of reading the clock. The median batch is one that was not preempted.
constexpr int batches = 31;
constexpr int batch_size = 100;

ProbeSite site_of(EmptyFunction function) {
  const auto entry = reinterpret_cast<std::uint64_t>(function);
  return {.entry = entry, .probe = UprobeSite{.address = entry, .exits = {entry + return_offset}}};
}

// Its addresses are those of this process.
ProbePlan plan_for_self(Pid self) {
  ProbePlan plan{.sites = {site_of(prof_emulated_entry), site_of(prof_stepped_entry)}};
  for (const MemoryRegion& region : read_regions(self).value_or(std::vector<MemoryRegion>{})) {
    if (AddressRange{region.start, region.end}.contains(plan.sites.front().entry))
      plan.file_offset_biases[0] = static_cast<std::int64_t>(region.file_offset - region.start);
  }
  return plan;
}

std::int64_t time_one_call(EmptyFunction function) {
  std::vector<Nanoseconds> times(batches);
  for (Nanoseconds& time : times) {
    const TimePoint start = Clock::now();
    for (int call = 0; call < batch_size; ++call) function();
    time = Clock::now() - start;
  }
  std::ranges::sort(times);
  return times[batches / 2].count() / batch_size;
}

std::int64_t median_latency_ns(const SiteReading& reading) {
  if (!reading.latency) return 0;
  std::uint64_t seen = 0;
  for (const auto& [shortest, calls] : reading.latency->buckets) {
    seen += calls;
    // The middle of a bucket that is 1/32 of its shortest time wide.
    if (2 * seen >= reading.calls) return static_cast<std::int64_t>(shortest + shortest / 64);
  }
  return 0;
}

}  // namespace

UprobeCosts measure_uprobe_costs(const UprobeSupport& support, bool times_calls) {
  const auto self = static_cast<Pid>(getpid());
  const ProbePlan plan = plan_for_self(self);
  Uprobes probes({support, times_calls}, self, "/proc/self/exe", plan);
  const std::int64_t emulated_ns = time_one_call(prof_emulated_entry);
  const std::int64_t stepped_ns = time_one_call(prof_stepped_entry);
  const std::vector<SiteReading> readings = probes.take();
  for (const SiteReading& reading : readings) {
    if (reading.calls != batches * batch_size)
      throw Error("uprobes can be placed here, but do not count", "`prof doctor` tries them");
  }
  return {.emulated = {emulated_ns, median_latency_ns(readings[0])},
          .stepped = {stepped_ns, median_latency_ns(readings[1])}};
}

}  // namespace prof::platform
