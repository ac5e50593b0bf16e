#pragma once

#include "core/record/polling/polled_target.h"

// The polling sampler's settings for each system. They are here, and not beside the system calls, so that the simulated
// machine is sampled with the very same.
namespace prof {

// /proc answers in microseconds, so it can be asked often.
inline PollingTraits ptrace_traits() {
  using namespace std::chrono_literals;
  return {.system = System::Linux,
          .sampler_name = "ptrace",
          .tells_state = true,
          .reads_blocked_stacks = true,
          .announces_children = true,
          .counts_time_after_ends = true,
          .shortest_period = 100us,
          .least_share_of_period = 0.5,
          .listing_pace = {.shortest = 4ms, .max_share = 1.0 / 30, .longest = 200ms, .has_steady_cost = true},
          .process_clock_pace = {.shortest = 20ms, .max_share = 0.01, .longest = 1s, .has_steady_cost = true},
          .longest_idle_interval = 10ms,
          .idle_share_of_period = 1,
          .watch_share_of_period = 0.05};
}

// What prof finds that this Windows can tell.
struct WindowsAbilities {
  bool is_wine = false;
  bool tells_state = false;
  std::optional<Nanoseconds> cycle_time_per_stop;  // nothing unless cycles are counted, at a steady rate
  int cpus = 1;
};

// Under Wine each question about a thread is a request to its server, so idle threads are asked about sparingly.
// A stop may take a fifth of a period (see TickGovernor), and after a late tick the thread still gets the rest.
inline PollingTraits windows_traits(const WindowsAbilities& can) {
  using namespace std::chrono_literals;
  const ClockKind without_cycles = can.is_wine ? ClockKind::RoundedDown : ClockKind::ChargedAtTicks;
  const bool looks_are_cheap = can.tells_state || can.cycle_time_per_stop;
  return {.system = System::Windows,
          .sampler_name = "suspend",
          .tells_state = can.tells_state,
          .has_cheap_module_mark = true,
          .clock = can.cycle_time_per_stop ? ClockKind::Exact : without_cycles,
          .clock_step = can.is_wine ? 10000us : 15625us,
          .cpu_per_stop = can.cycle_time_per_stop.value_or(0ns),
          .cpus = can.cpus,
          .least_share_of_period = 0.8,
          .listing_pace = {.shortest = can.is_wine ? 10ms : 4ms, .max_share = 0.04, .has_steady_cost = true},
          .process_clock_pace = {.shortest = 20ms, .max_share = 0.03, .longest = 200ms, .has_steady_cost = true},
          .longest_idle_interval = looks_are_cheap ? 10ms : 100ms,
          .idle_share_of_period = 1.0 / 8,
          .watch_share_of_period = looks_are_cheap ? 0.05 : 0.3};
}

}  // namespace prof
