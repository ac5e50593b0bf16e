#pragma once

#include "core/base/clock.h"
#include "platform/windows/win32.h"

namespace prof::platform {

// Waits for less than the 15.6 ms to which Windows rounds an ordinary timeout.
class Timer {
 public:
  Timer();

  void wait_until(TimePoint time);
  // Sets one event, and waits for another for that long at most. False if the time ran out.
  bool signal_and_wait(HANDLE to_set, HANDLE awaited, Nanoseconds patience);

 private:
  bool set(Nanoseconds length);

  Handle timer_;
};

}  // namespace prof::platform
