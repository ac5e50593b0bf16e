#include "core/record/perf/event_setup.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/record/limit_hints.h"

namespace prof {
namespace {

// At 2 and 3, a sample has the very instruction that caused the event. At 1 it is a constant distance past it.
constexpr int most_precise = 3;
constexpr int without_skid = 2;
// A generic event names a hybrid CPU's PMU in the upper half of its config: PERF_PMU_TYPE_SHIFT.
constexpr int pmu_type_shift = 32;

Error without_counters(const EventRequest& request, const EventMachine& machine) {
  return Error(
      fmt::format("{} needs hardware counters, and this {}", request.name,
                  machine.is_virtual ? "virtual machine has none" : "kernel offers none"),
      fmt::format("{}; software events such as page-faults work without them",
                  machine.is_virtual ? "use a physical machine, or have the hypervisor pass its counters through"
                                     : "a newer kernel may know this CPU"));
}

Error refusal(const EventRequest& request, std::errc reason, const CoreKind* kind) {
  const std::string detail = "perf_event_open: " + std::make_error_code(reason).message();
  if (reason == std::errc::permission_denied || reason == std::errc::operation_not_permitted) {
    return Error(fmt::format("this user may not sample {} ({})", request.name, detail),
                 "run prof with sudo, or give it CAP_PERFMON");
  }
  if (reason == std::errc::too_many_files_open)
    return Error(fmt::format("cannot sample {} ({})", request.name, detail), open_files_hint);
  return Error(fmt::format("{} cannot sample {} ({})", kind ? "the cores of " + kind->pmu_name : "this machine",
                           request.name, detail),
               "`prof doctor` lists the events that work here");
}

EventAttributes most_precise_attributes(const EventRequest& request, const EventMachine& machine, const CoreKind* kind,
                                        int cpu) {
  EventAttributes attributes{number(request.type), request.config, request.period, request.needs_hardware()};
  if (kind && request.type == EventRequest::Type::Raw) {
    attributes.type = kind->pmu_type;
  } else if (kind) {
    attributes.config |= std::uint64_t{kind->pmu_type} << pmu_type_shift;
  }
  for (attributes.precise_ip = request.needs_hardware() ? most_precise : 0;; --attributes.precise_ip) {
    const std::errc reason = machine.try_to_open(attributes, cpu);
    if (reason == std::errc()) return attributes;
    if (attributes.precise_ip == 0) throw refusal(request, reason, kind);
  }
}

const CoreKind* kind_of(int cpu, const EventMachine& machine) {
  const auto has_cpu = [&](const CoreKind& kind) { return std::ranges::count(kind.cpus, cpu) > 0; };
  const auto found = std::ranges::find_if(machine.core_kinds, has_cpu);
  return found == machine.core_kinds.end() ? nullptr : &*found;
}

}  // namespace

EventSetup set_up_event(const EventRequest& request, const EventMachine& machine) {
  if (request.needs_hardware() && !machine.has_counters) throw without_counters(request, machine);
  // The kernel would open it, and count nothing.
  if (request.occurs_only_in_kernel && !machine.may_sample_kernel) {
    throw Error(fmt::format("{} occur in the kernel, which this user may not sample", request.name),
                "run prof with sudo, give it CAP_PERFMON, or allow it with: sudo sysctl kernel.perf_event_paranoid=1\n"
                "--wall shows where threads wait, and needs no privilege");
  }
  EventSetup setup{{request.name, Unit::Count, request.period}, request.needs_hardware()};
  std::map<const CoreKind*, EventAttributes> by_kind;
  for (const int cpu : machine.cpus) {
    const CoreKind* kind = request.needs_hardware() ? kind_of(cpu, machine) : nullptr;
    if (!by_kind.contains(kind)) by_kind[kind] = most_precise_attributes(request, machine, kind, cpu);
    setup.attributes_by_cpu[cpu] = by_kind[kind];
    if (request.needs_hardware() && by_kind[kind].precise_ip < without_skid) setup.metric.has_skid = true;
  }
  return setup;
}

}  // namespace prof
