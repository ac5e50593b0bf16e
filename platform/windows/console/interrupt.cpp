#include "platform/interrupt.h"

#include <windows.h>

#include <atomic>

namespace prof::platform {
namespace {

constexpr int hangup = 1;
constexpr int control_c = 2;

// The handler is given no argument through which to reach an object.
std::atomic<int>& latest_signal() {
  static std::atomic<int> signal = 0;
  return signal;
}

BOOL WINAPI on_console_event(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  latest_signal() = is_key ? control_c : hangup;
  // When the console closes, Windows ends the process as soon as this returns, or after five seconds.
  if (!is_key) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

struct InterruptWatch::State {};

InterruptWatch::InterruptWatch() { SetConsoleCtrlHandler(on_console_event, TRUE); }

// The handler stays: prof is about to exit, and a late key must not change its status.
InterruptWatch::~InterruptWatch() = default;

std::optional<Interrupt> InterruptWatch::poll() {  // NOLINT(readability-make-member-function-const)
  const int signal = latest_signal().exchange(0);
  return signal == 0 ? std::nullopt : std::optional(Interrupt{signal, true});
}

}  // namespace prof::platform
