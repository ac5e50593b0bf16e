#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/calls/probe_overhead.h"
#include "core/calls/prober.h"
#include "core/record/event_queue.h"

namespace prof {

// The probes that are in processes now. It tells the recorder when counting begins, and pushes a CallsCounted whenever
// it removes some.
class Placements {
 public:
  // One module in one process.
  struct Placement {
    Pid pid{};
    LoadedCode code;
    bool was_held = false;
    const Prober* prober = nullptr;
    const ProbePlan* plan = nullptr;
    std::unique_ptr<PlacedProbes> probes;  // null if they could not be placed, which is not tried again
    TimePoint since;
    bool is_left_to_forks = false;  // its own process no longer has them
  };

  Placements(EventQueue& events, const TimeSource& time) : events_(events), time_(time) {}

  bool covers(Pid pid, const LoadedCode& code) const;
  std::vector<Pid> pids() const;
  void add(Placement placement);

  // Of those that `is_chosen`, it collects the ones whose module was unloaded or whose process `has_left`.
  // Those that forked children still add to are kept until they no longer do. Returns their processes.
  std::vector<Pid> collect_departed(const std::function<bool(const Placement&)>& is_chosen,
                                    const std::function<bool(const Placement&)>& has_left);
  void collect_all();
  void drain();

  // What later counts will claim.
  bool is_from_first_call() const { return is_from_first_call_; }
  void set_from_first_call(bool is_so) { is_from_first_call_ = is_so; }
  std::optional<std::string> cost_warning() const { return overhead_.warning(highest_cost_ns_); }

 private:
  void collect(Placement& placement);

  EventQueue& events_;
  const TimeSource& time_;
  std::list<Placement> placements_;
  bool is_from_first_call_ = false;
  ProbeOverhead overhead_;
  std::uint64_t highest_cost_ns_ = 0;
};

}  // namespace prof
