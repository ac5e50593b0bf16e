#include "platform/windows/sampling/timer.h"

#include <array>

namespace prof::platform {

Timer::Timer() {
  constexpr DWORD high_resolution = 2;  // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, since Windows 10 1803
  timer_ = Handle(CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS));
  if (!timer_) timer_ = Handle(CreateWaitableTimerExW(nullptr, nullptr, 0, TIMER_ALL_ACCESS));
}

bool Timer::set(Nanoseconds length) {
  // In units of 100 ns, and negative for a time from now.
  const LARGE_INTEGER due{.QuadPart = -length.count() / 100};
  return due.QuadPart < 0 && SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE);
}

void Timer::wait_until(TimePoint time) {
  if (set(time - Clock::now())) WaitForSingleObject(timer_.get(), INFINITE);
}

bool Timer::signal_and_wait(HANDLE to_set, HANDLE awaited, Nanoseconds patience) {
  const bool is_set = set(patience);
  SetEvent(to_set);
  const std::array handles{awaited, timer_.get()};
  return is_set && WaitForMultipleObjects(handles.size(), handles.data(), FALSE, INFINITE) == WAIT_OBJECT_0;
}

}  // namespace prof::platform
