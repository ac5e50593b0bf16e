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

Suspender::Grip Suspender::grip(HANDLE thread, DWORD tid) {
  HANDLE state_change = nullptr;
  if (!change_state_ || !create_state_change_ ||
      create_state_change_(&state_change, change_state_access, nullptr, thread, 0) < 0) {
    state_change = nullptr;
    guardian();
  }
  return {thread, tid, Handle(state_change)};
}

bool Suspender::suspend(const Grip& grip) {
  if (grip.state_change) return change_state_(grip.state_change.get(), grip.thread, to_suspended, nullptr, 0, 0) >= 0;
  if (!guardian_->push(grip.tid)) return false;
  if (SuspendThread(grip.thread) != static_cast<DWORD>(-1)) return true;
  guardian_->pop();
  return false;
}

void Suspender::resume(const Grip& grip) {
  if (grip.state_change) {
    change_state_(grip.state_change.get(), grip.thread, to_running, nullptr, 0, 0);
    return;
  }
  ResumeThread(grip.thread);
  guardian_->pop();
}

}  // namespace prof::platform
