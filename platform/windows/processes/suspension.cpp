#include "platform/windows/processes/suspension.h"

#include <type_traits>

namespace prof::platform {
namespace {

constexpr ACCESS_MASK change_state_access = 1;
constexpr int to_suspended = 0;
constexpr int to_running = 1;

}  // namespace

Suspender::Suspender()
    : create_state_change_(find_function<std::remove_pointer_t<decltype(create_state_change_)>>(
          L"ntdll.dll", "NtCreateThreadStateChange")),
      change_state_(
          find_function<std::remove_pointer_t<decltype(change_state_)>>(L"ntdll.dll", "NtChangeThreadState")) {
  if (!create_state_change_ || !change_state_) guardian();
}

SuspendHandle Suspender::open(HANDLE thread, DWORD tid) {
  HANDLE state_change = nullptr;
  if (!change_state_ || !create_state_change_ ||
      create_state_change_(&state_change, change_state_access, nullptr, thread, 0) < 0) {
    state_change = nullptr;
    guardian();
  }
  return {thread, tid, Handle(state_change)};
}

std::optional<Suspender::Suspension> Suspender::suspend(const SuspendHandle& handle) {
  if (handle.state_change) {
    if (change_state_(handle.state_change.get(), handle.thread, to_suspended, nullptr, 0, 0) < 0) return std::nullopt;
    return Suspension(*this, handle);
  }
  const std::optional<std::size_t> entry = guardian_->enter(handle.tid);
  if (!entry) return std::nullopt;
  if (SuspendThread(handle.thread) != static_cast<DWORD>(-1)) return Suspension(*this, handle, *entry);
  guardian_->strike(*entry);
  return std::nullopt;
}

void Suspender::resume(const SuspendHandle& handle, std::size_t entry) {
  if (handle.state_change) {
    change_state_(handle.state_change.get(), handle.thread, to_running, nullptr, 0, 0);
    return;
  }
  ResumeThread(handle.thread);
  guardian_->strike(entry);
}

}  // namespace prof::platform
