#include "platform/linux/sampling/perf/event_counters.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/perf/perf_event.h"

namespace prof::platform {
namespace {

static_assert(number(EventRequest::Type::Hardware) == PERF_TYPE_HARDWARE &&
              number(EventRequest::Type::Software) == PERF_TYPE_SOFTWARE &&
              number(EventRequest::Type::Cache) == PERF_TYPE_HW_CACHE &&
              number(EventRequest::Type::Raw) == PERF_TYPE_RAW);

std::optional<std::string> read_pmu_file(const std::string& pmu, const char* name) {
  return read_file("/sys/bus/event_source/devices/" + pmu + '/' + name);
}

std::vector<CoreKind> find_core_kinds() {
  std::vector<CoreKind> kinds;
  for (const char* pmu : {"cpu_core", "cpu_atom", "cpu_lowpower"}) {
    const std::optional<std::string> type = read_pmu_file(pmu, "type");
    if (!type) continue;
    std::string_view digits = *type;
    kinds.push_back({pmu, static_cast<std::uint32_t>(take_number(digits)),
                     parse_cpu_list(read_pmu_file(pmu, "cpus").value_or(""))});
  }
  return kinds;
}

void add_readings(const EventCounters::Group& group, CounterSum& sum) {
  std::vector<CounterReading> readings(group.descriptors.size());
  for (std::size_t index = 0; index < readings.size(); ++index) {
    if (::read(group.descriptors[index].get(), &readings[index], sizeof(CounterReading)) < 0) readings[index] = {};
  }
  sum.add(std::span(readings).subspan(1), readings.front());
}

bool has_ended(const Descriptor& event) {
  pollfd state{event.get()};
  return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
}

}  // namespace

EventMachine event_machine(std::uint32_t rate_hz, bool with_kernel) {
  EventMachine machine{.cpus = usable_cpus(),
                       .core_kinds = find_core_kinds(),
                       .is_virtual = read_file("/proc/cpuinfo").value_or("").find(" hypervisor") != std::string::npos,
                       .may_sample_kernel = with_kernel};
  machine.try_to_open = [=](const EventAttributes& attributes, int cpu) {
    perf_event_attr event = counted_event(attributes, rate_hz, with_kernel);
    event.inherit = 1;
    return open_event(event, this_thread, cpu) ? std::errc() : std::errc(errno);
  };
  // A container can hide /sys, and still have counters.
  machine.has_counters = !machine.core_kinds.empty() || read_pmu_file("cpu", "type") ||
                         machine.try_to_open({PERF_TYPE_HARDWARE}, machine.cpus.front()) == std::errc();
  return machine;
}

EventCounters::EventCounters(const std::vector<EventRequest>& requests, std::uint32_t rate_hz, bool with_kernel,
                             bool counts_losses)
    : rate_hz_(rate_hz), with_kernel_(with_kernel), counts_losses_(counts_losses), sums_of_ended_(requests.size()) {
  if (requests.empty()) return;
  const EventMachine machine = event_machine(rate_hz, with_kernel);
  for (const EventRequest& request : requests) setups_.push_back(set_up_event(request, machine));
}

int EventCounters::open(int thread, bool enables_on_exec, const Rings& rings, std::vector<Group>& opened) const {
  const bool is_cpu_wide = thread == every_process;
  const auto open_on = [&](int cpu, const EventAttributes& attributes) {
    perf_event_attr event = counted_event(attributes, rate_hz_, with_kernel_);
    event.inherit = !is_cpu_wide;
    event.enable_on_exec = enables_on_exec;
    if (counts_losses_) event.read_format |= PERF_FORMAT_LOST;
    return open_event(event, thread, cpu);
  };
  for (std::size_t index = 0; index < setups_.size(); ++index) {
    for (const CpuRings& cpu : rings.cpus) {
      if (is_cpu_wide || &cpu == &rings.cpus.front()) {
        Descriptor clock = open_on(is_cpu_wide ? cpu.cpu : any_cpu, {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0});
        if (!clock) return errno;
        opened.emplace_back(Group{index}).descriptors.push_back(std::move(clock));
      }
      const auto attributes = setups_[index].attributes_by_cpu.find(cpu.cpu);
      if (attributes == setups_[index].attributes_by_cpu.end()) return ENODEV;  // it has come online since
      Descriptor descriptor = open_on(cpu.cpu, attributes->second);
      const EventStream stream{event_metric(index),
                               attributes->second.reports_period ? std::nullopt : attributes->second.period};
      if (!descriptor || !cpu.events->collect(descriptor, stream)) return errno;
      opened.back().descriptors.push_back(std::move(descriptor));
    }
  }
  return 0;
}

void EventCounters::keep(std::vector<Group> opened, bool enables) {
  for (Group& group : opened) {
    if (enables) platform::set_enabled(group.descriptors, true);
    groups_.push_back(std::move(group));
  }
}

void EventCounters::set_enabled(bool is_enabled) const {
  for (const Group& group : groups_) platform::set_enabled(group.descriptors, is_enabled);
}

void EventCounters::close_ended() {
  std::erase_if(groups_, [&](const Group& group) {
    if (!std::ranges::all_of(std::span(group.descriptors).subspan(1), has_ended)) return false;
    add_readings(group, sums_of_ended_[group.event]);
    return true;
  });
}

std::vector<CounterSum> EventCounters::sums() const {
  std::vector<CounterSum> all = sums_of_ended_;
  for (const Group& group : groups_) add_readings(group, all[group.event]);
  return all;
}

std::uint64_t EventCounters::lost_samples() const {
  std::uint64_t lost = 0;
  for (const CounterSum& sum : sums()) lost += sum.lost_samples();
  return lost;
}

std::vector<Metric> EventCounters::read(const std::function<std::int64_t(MetricId)>& missed) const {
  const std::vector<CounterSum> all = sums();
  std::vector<Metric> metrics;
  for (std::size_t index = 0; index < setups_.size(); ++index) {
    const EventSetup& setup = setups_[index];
    all[index].describe(metrics.emplace_back(setup.metric), setup.needs_hardware, missed(event_metric(index)));
  }
  return metrics;
}

}  // namespace prof::platform
