#pragma once

#include <optional>
#include <utility>

#include "platform/windows/processes/guardian.h"

namespace prof::platform {

// What a Suspender needs to suspend one thread. It borrows the thread's handle.
struct SuspendHandle {
  HANDLE thread = nullptr;
  DWORD tid = 0;
  Handle state_change;  // empty before Windows 11
};

// Suspends threads only in ways that are undone if prof dies: by Windows 11's state changes, which the kernel takes
// back when their handles close, or else under a guardian.
class Suspender {
 public:
  // Resumes its thread when it is destroyed.
  class Suspension {
   public:
    Suspension(Suspension&& other) noexcept
        : suspender_(std::exchange(other.suspender_, nullptr)), handle_(other.handle_), entry_(other.entry_) {}
    ~Suspension() {
      if (suspender_) suspender_->resume(*handle_, entry_);
    }

   private:
    friend class Suspender;
    Suspension(Suspender& suspender, const SuspendHandle& handle, std::size_t entry = 0)
        : suspender_(&suspender), handle_(&handle), entry_(entry) {}

    Suspender* suspender_;
    const SuspendHandle* handle_;
    std::size_t entry_;  // the guardian's
  };

  // Throws Error if it needs a guardian and cannot have one.
  Suspender();

  // This can be slow, so keep the result for as long as the thread lives.
  SuspendHandle open(HANDLE thread, DWORD tid);

  // Nothing if the thread cannot be suspended, as when it has ended. The handle must stay where it is meanwhile.
  // Windows only asks the thread to stop: GetThreadContext waits until it has. Any thread may call this.
  [[nodiscard]] std::optional<Suspension> suspend(const SuspendHandle& handle);

  Guardian& guardian() { return guardian_ ? *guardian_ : guardian_.emplace(); }

 private:
  void resume(const SuspendHandle& handle, std::size_t entry);

  LONG(NTAPI* create_state_change_)(HANDLE*, ACCESS_MASK, void*, HANDLE, ULONG64);
  LONG(NTAPI* change_state_)(HANDLE, HANDLE, int, void*, SIZE_T, ULONG64);
  std::optional<Guardian> guardian_;
};

}  // namespace prof::platform
