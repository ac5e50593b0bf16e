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
          .tells_if_runnable = true,
          .reads_blocked_stacks = true,
          .has_exact_clocks = true,
          .shortest_period = 100us,
          .least_share_of_period = 0.5,
          .listing_pace = {.shortest = 4ms, .max_share = 1.0 / 30, .longest = 200ms},
          .longest_idle_interval = 10ms,
          .idle_share_of_period = 1};
}

// Under Wine each question about a thread is a request to its server, so idle threads are asked about sparingly.
// A stop may take a fifth of a period (see TickGovernor), and after a late tick the thread still gets the rest.
inline PollingTraits windows_traits() {
  using namespace std::chrono_literals;
  return {.system = System::Windows,
          .sampler_name = "suspend",
          .has_module_mark = true,
          .least_share_of_period = 0.8,
          .listing_pace = {.shortest = 10ms, .max_share = 0.04},
          .longest_idle_interval = 100ms,
          .idle_share_of_period = 1.0 / 8};
}

}  // namespace prof
