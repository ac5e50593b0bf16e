#pragma once

#include "core/record/polling/polled_target.h"

// Whether a thread was running or blocked when it was stopped. No system says so outright.
namespace prof {

struct StopEvidence {
  StopSite site = StopSite::UserCode;
  // Just before the stop, where the system tells.
  std::optional<ThreadState> state;
  // It had no CPU when it was asked to stop, or gave that up before it stopped.
  bool was_off_cpu = false;
  // Its clocks leave no room for a wait since its last stop.
  bool has_not_slept = false;
};

enum class CpuUse {
  Running,
  Unclear,  // it is in a system call, busy or blocked: only its clock can tell
  None,
};

constexpr CpuUse judge_stop(const StopEvidence& evidence) {
  const bool is_in_call = evidence.site != StopSite::UserCode;
  if (!evidence.state) return is_in_call ? CpuUse::Unclear : CpuUse::Running;
  if (evidence.state == ThreadState::Blocked) return CpuUse::None;
  // A thread that had been woken, and was waiting for a CPU, stops on its way out of the call in which it slept. Its
  // CPU time was spent before that call. One that was only preempted, often by prof itself, is where it was running.
  return is_in_call && evidence.was_off_cpu && !evidence.has_not_slept ? CpuUse::None : CpuUse::Running;
}

}  // namespace prof
