#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "core/profile/metric.h"
#include "core/record/event_request.h"

// Decides how an event is opened on each CPU, or why it cannot be.
namespace prof {

// The fields of a perf_event_attr that differ between events.
struct EventAttributes {
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::optional<std::int64_t> period;  // without one, the kernel adjusts it to give the sampling rate
  // PERF_SAMPLE_PERIOD. With it, the kernel ignores a software event's fixed period and samples every occurrence.
  bool reports_period = true;
  int precise_ip = 0;

  bool operator==(const EventAttributes&) const = default;
};

// A hybrid CPU has a performance monitoring unit (PMU) for each kind of core, and an event belongs to only one.
struct CoreKind {
  std::string pmu_name;  // such as "cpu_atom"
  std::uint32_t pmu_type = 0;
  std::vector<int> cpus;
};

struct EventMachine {
  std::vector<int> cpus;
  std::vector<CoreKind> core_kinds;  // empty unless the CPU is hybrid
  bool has_counters = false;
  bool is_virtual = false;
  bool may_sample_kernel = false;
  // Opens the event on prof itself, and closes it again. The result is std::errc() or the kernel's refusal.
  std::function<std::errc(const EventAttributes&, int cpu)> try_to_open;
};

struct EventSetup {
  Metric metric;
  bool needs_hardware = false;
  std::map<int, EventAttributes> attributes_by_cpu;
};

// Throws Error if this machine or user cannot have the event.
EventSetup set_up_event(const EventRequest& request, const EventMachine& machine);

}  // namespace prof
