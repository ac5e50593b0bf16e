#pragma once

#include <vector>

#include "core/record/perf/counter_sum.h"
#include "core/record/perf/event_setup.h"
#include "platform/linux/sampling/perf/perf_ring.h"

namespace prof::platform {

// What this machine offers this user.
EventMachine event_machine(std::uint32_t rate_hz, bool with_kernel);

// The perf events of `record -e`. Like those of time, they are opened for each thread and CPU, and inherited. They
// never give way to events on whole CPUs, whose counters would include other processes.
class EventCounters {
 public:
  // One event's descriptors for one thread, or its descriptor for one whole CPU.
  struct Group {
    std::size_t event = 0;
    std::vector<Descriptor> descriptors;  // the first is the clock that CounterSum needs
  };

  // Throws Error if one of the events is not to be had.
  EventCounters(const std::vector<EventRequest>& requests, std::uint32_t rate_hz, bool with_kernel, bool counts_losses);

  bool empty() const { return setups_.empty(); }
  // For a thread, or for every_process. They start disabled. Returns errno, or 0 once it has added them to `opened`.
  int open(int thread, bool enables_on_exec, const Rings& rings, std::vector<Group>& opened) const;
  void keep(std::vector<Group> opened, bool enables);
  void set_enabled(bool is_enabled) const;

  // Closes those whose thread, and all that inherited from it, have ended. Their counts are kept.
  void close_ended();
  // Each event with its total so far, in the order of the requests. For `missed`, see CounterSum.
  std::vector<Metric> read(const std::function<std::int64_t(MetricId)>& missed) const;
  std::uint64_t lost_samples() const;
  void close() { groups_.clear(); }

 private:
  std::vector<CounterSum> sums() const;

  std::uint32_t rate_hz_;
  bool with_kernel_;
  bool counts_losses_;
  std::vector<EventSetup> setups_;
  std::vector<Group> groups_;
  std::vector<CounterSum> sums_of_ended_;
};

}  // namespace prof::platform
