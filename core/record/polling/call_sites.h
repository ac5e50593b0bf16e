#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "core/record/polling/polled_target.h"

namespace prof {

// For a system that does not tell whether a thread is blocked: learns which of one thread's system calls are busy.
// When two stops in a row find it in the same call, what its kernel clock gained between them was spent there. The
// clock's steps are coarse, but they come only while the thread runs, so the sums are right in the end.
class CallSites {
 public:
  // The registers' instruction and stack pointers, which also tell most of one call's callers apart.
  using Site = std::pair<std::uint64_t, std::uint64_t>;

  // At each stop. The times are since the stop before.
  Site add_stop(const Stop& stop, Nanoseconds elapsed, Nanoseconds kernel_time);
  // The next look after a stop found that the thread had not run.
  void add_idle_look(Nanoseconds elapsed);
  // The rate at which its kernel clock has moved in that call, and that rate less the stops' own part.
  double kernel_share(const Site& site) const;
  double overhead_share(const Site& site) const;
  // The most of its time in that call, from 0 to 1, that the thread is likely to have been running.
  double busy_share(const Site& site) const;

 private:
  struct Tally {
    Nanoseconds elapsed{};
    Nanoseconds kernel_time{};
  };

  std::map<Site, Tally> tallies_;
  std::optional<Site> last_;
  Nanoseconds usual_gap_{};  // between stops: a moving average
};

}  // namespace prof
