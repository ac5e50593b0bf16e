#pragma once

#include <optional>

#include "platform/windows/processes/guardian.h"

namespace prof::platform {

// Suspends threads only in ways that are undone if prof dies: by Windows 11's state changes, which the kernel takes
// back when their handles close, or else under a guardian.
class Suspender {
 public:
  // Throws Error if it needs a guardian and cannot have one.
  Suspender();

  // What to keep with a thread. Making it can be slow.
  struct Grip {
    HANDLE thread = nullptr;
    DWORD tid = 0;
    Handle state_change;
  };
  Grip grip(HANDLE thread, DWORD tid);

  // Threads must be resumed in the opposite order.
  bool suspend(const Grip& grip);
  void resume(const Grip& grip);

  Guardian& guardian() { return guardian_ ? *guardian_ : guardian_.emplace(); }

 private:
  LONG(NTAPI* create_state_change_)(HANDLE*, ACCESS_MASK, void*, HANDLE, ULONG64);
  LONG(NTAPI* change_state_)(HANDLE, HANDLE, int, void*, SIZE_T, ULONG64);
  std::optional<Guardian> guardian_;
};

}  // namespace prof::platform
