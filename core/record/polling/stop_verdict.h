#pragma once

#include "core/record/polling/polled_target.h"

// Whether a thread was running or blocked when it was stopped. No system says so outright.
namespace prof {

struct StopEvidence {
  StopSite site = StopSite::UserCode;
  // Its registers are just as at its last stop.
  bool is_unmoved = false;
  // Its clocks have stood still for so long that it was stopped only to see where it waits.
  bool is_idle = false;
  // Just before the stop, the system said that it had a CPU or wanted one.
  bool was_runnable = false;
  // It was given a CPU between that answer and the stop.
  bool was_switched_in = false;
};

enum class CpuUse {
  Running,
  Unclear,  // it is blocked, is waiting for a CPU, or is in a long system call: only its clock can tell
  None,
};

struct StopVerdict {
  CpuUse cpu_use = CpuUse::None;
  bool is_blocked = false;  // as far as can be told; it may still be charged CPU time if its use is unclear
};

constexpr StopVerdict judge_stop(const StopEvidence& evidence) {
  const bool is_in_call = evidence.site != StopSite::UserCode;
  if (evidence.was_runnable) {
    // A thread that had been woken, and was waiting for a CPU, stops on its way out of the call in which it slept. Its
    // CPU time was spent before that call.
    return {is_in_call && evidence.was_switched_in ? CpuUse::None : CpuUse::Running, false};
  }
  if (evidence.site == StopSite::WaitingCall) return {CpuUse::None, true};
  if (evidence.is_idle) return {CpuUse::Unclear, true};
  if (evidence.is_unmoved) return {CpuUse::Unclear, is_in_call};
  return {CpuUse::Running, false};
}

}  // namespace prof
