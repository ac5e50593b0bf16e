#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/record/sampler.h"
#include "platform/linux/sampling/perf/event_counters.h"

namespace prof::platform {

// All of one recording's perf events, and the rings that they write to. Each thread that exists at the start gets
// events of its own for every CPU; later threads and processes inherit them.
class PerfEventSet {
 public:
  // Records of threads and mappings begin at once, or at the exec. Sampling begins with keep(), or at the exec.
  enum class Start { WhenKept, AtExec };

  // Events that have been opened, and are closed again unless they are given to keep().
  struct Opened {
    std::vector<Descriptor> sampling;
    std::vector<Descriptor> tasks;
    Start start{};
    // One event for each thread and CPU does the work of two, for a process with so many threads that their number
    // matters. Records of tasks then share the samples' rings, and come only while sampling goes on.
    bool is_combined = false;
    std::vector<EventCounters::Group> counters;
  };

  // Throws PerfForbidden if this user may have no perf events, and Error for any other refusal.
  explicit PerfEventSet(const SamplerOptions& options);

  bool covers_kernel() const { return !sampling_.exclude_kernel; }
  bool is_paused() const { return is_paused_; }
  bool samples_whole_cpus() const { return !cpu_wide_.empty(); }
  bool has_combined_events() const { return opened_.is_combined; }
  const Rings& rings() const { return rings_; }
  const EventCounters& counters() const { return counters_; }

  // For a thread, or for every_process. Each returns errno, or 0 once it has added the events to `opened`.
  int open_time(int thread, Opened& opened) const;  // and the records of tasks
  int open_counters(int thread, Opened& opened) const;
  int open(int thread, Opened& opened) const;  // both
  void keep(Opened opened);

  void set_paused(bool paused);
  // A thread that is born while events are being enabled or disabled can inherit their earlier state, and hand that on
  // to its parent and so to all later children. This repeats the last change, once such a birth is over. Call it often.
  void repeat_last_change();
  // When a thread and its child take turns on a CPU, the kernel saves time by swapping their inherited events, timers
  // and all. What the thread has run is then lost when the child ends. It does not swap if the thread has an event that
  // the child lacks, so this gives it one. Each switch to or from the thread or its later children then restarts a
  // timer, which costs microseconds, so it is only for threads whose children do end.
  void protect_spawner(Pid pid, Tid tid);
  // From now on, samples every CPU with one timer whatever runs on it, so that short threads are sampled like any
  // other. Returns the new events' IDs, or none if this user may not.
  std::vector<std::uint64_t> sample_whole_cpus();

  // Closes the events whose thread, and all that inherited from it, have ended.
  void close_ended(const std::function<bool(Pid, Tid)>& is_alive);
  // Of all sampling events so far, where the kernel counts them.
  std::uint64_t lost_samples() const;
  void close();

 private:
  perf_event_attr sampling_;
  EventCounters counters_;
  Rings rings_;
  Opened opened_;
  std::vector<Descriptor> cpu_wide_;  // if there are any, those in `opened_` no longer sample
  std::map<std::pair<Pid, Tid>, Descriptor> spawners_;
  std::uint64_t lost_by_ended_ = 0;
  bool is_paused_;
  std::optional<TimePoint> changed_at_;  // until the change has been repeated
};

}  // namespace prof::platform
