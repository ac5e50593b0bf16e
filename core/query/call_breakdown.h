#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// What a thread did during one call. Each part is an estimate, or nothing where the recording cannot tell.
struct CallBreakdown {
  std::optional<ThreadId> thread;  // nothing if the sampler never saw it
  std::uint64_t samples = 0;       // of running time
  std::optional<Nanoseconds> running;
  std::optional<Nanoseconds> blocked;
  std::optional<Nanoseconds> preempted;
  Nanoseconds unknown{};    // the rest of the call's length
  bool is_rough = false;    // it lasted so few sampling periods that an error of one is much of it
  std::int64_t events = 0;  // of the selection's event, if it measures one
};

// Works those out from all of a thread's samples, whatever the selection keeps. The selection must outlive it.
//
// Running time is the sum of the samples in the call, and blocked time that of its waits, chosen as CallSpans does.
// Time without a CPU is recorded only as sums over a tenth of a second or so. It is taken to be what the other two
// leave over, up to the sums that the call overlaps.
class CallBreakdowns {
 public:
  CallBreakdowns(const Selection& selection, std::span<const SlowCall> calls);

  // For one of those calls.
  CallBreakdown of(const SlowCall& call) const;
  // The time between two samples, which is about how far a part can be off.
  Nanoseconds period() const { return period_; }

 private:
  // Each list is in time order.
  struct Timeline {
    std::optional<ThreadId> thread;
    std::vector<const Sample*> running;
    std::vector<const Sample*> waits;
    std::vector<const Sample*> events;
    std::vector<const ReadyTime*> ready_times;
  };

  static Nanoseconds blocked_in(const Timeline& timeline, const SlowCall& call);
  static Nanoseconds ready_around(const Timeline& timeline, const SlowCall& call);

  const Profile& profile_;
  Nanoseconds period_;
  std::map<Tid, Timeline> timelines_;
};

}  // namespace prof
