#include "core/record/polling/call_sites.h"

#include <algorithm>

#include "core/query/cost.h"

namespace prof {
namespace {

using namespace std::chrono_literals;

// Until there is evidence, a call is taken to be busy, unless it is one that waits. The guess weighs this much.
constexpr Nanoseconds weight_of_guess = 10ms;
// Being stopped keeps a blocked thread's clock moving at about the first rate. With entering and leaving short waits,
// it can reach the second.
constexpr double share_of_stops = 0.05;
constexpr double share_of_blocked = 0.15;
// A busy call also spends time that is not counted as the kernel's, and is held up by the stops.
constexpr double share_of_busy = 0.5;
// Old evidence fades, because the same call can block in one phase and be busy in the next.
constexpr Nanoseconds longest_memory = 1s;
constexpr Nanoseconds longest_gap = 100ms;
constexpr int gaps_in_average = 8;
constexpr std::size_t most_sites = 4096;

}  // namespace

CallSites::Site CallSites::add_stop(const Stop& stop, Nanoseconds elapsed, Nanoseconds kernel_time) {
  const Site site{stop.snapshot.instruction_pointer(), stop.snapshot.stack_pointer()};
  const bool has_stayed = std::exchange(last_, site) == site;
  // Between stops that are far apart, the thread may have left the call, worked, and come back.
  const bool is_close = elapsed <= usual_gap_ + usual_gap_ / 8;
  usual_gap_ += (std::min(elapsed, longest_gap) - usual_gap_) / gaps_in_average;
  if (stop.site == StopSite::UserCode) return site;

  if (tallies_.size() == most_sites && !tallies_.contains(site)) tallies_.clear();
  const Tally guess{weight_of_guess, stop.site == StopSite::WaitingCall ? 0ns : weight_of_guess / 2};
  Tally& tally = tallies_.try_emplace(site, guess).first->second;
  if (has_stayed && is_close) tally = {tally.elapsed + elapsed, tally.kernel_time + kernel_time};
  if (tally.elapsed > longest_memory) tally = {tally.elapsed / 2, tally.kernel_time / 2};
  return site;
}

void CallSites::add_idle_look(Nanoseconds elapsed) {
  if (const auto tally = last_ ? tallies_.find(*last_) : tallies_.end(); tally != tallies_.end())
    tally->second.elapsed += elapsed;
}

double CallSites::kernel_share(const Site& site) const {
  const auto tally = tallies_.find(site);
  return tally == tallies_.end() ? 0 : share(tally->second.kernel_time, tally->second.elapsed);
}

double CallSites::overhead_share(const Site& site) const {
  return std::clamp(kernel_share(site) - share_of_stops, 0.0, 1.0);
}

double CallSites::busy_share(const Site& site) const {
  return std::clamp((kernel_share(site) - share_of_blocked) / (share_of_busy - share_of_blocked), 0.0, 1.0);
}

}  // namespace prof
