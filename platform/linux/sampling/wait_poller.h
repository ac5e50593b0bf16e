#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/record/event_queue.h"
#include "platform/linux/sampling/thread_probe.h"

namespace prof::platform {

// Samples blocked threads through /proc, which neither stops nor wakes them. At each tick, a thread that is blocked is
// charged the time since the tick before. Its stack is read only if it has run since it was last read.
class WaitPoller {
 public:
  using Receive = std::function<void(Event)>;  // a ThreadSampled

  WaitPoller(std::uint32_t rate_hz, EventQueue& notes);

  Clock::time_point next_tick() const { return next_tick_; }
  void tick(const std::vector<std::pair<Pid, Tid>>& threads, const Receive& receive);
  // Hands over what has not been reported, and starts afresh at the next tick.
  void forget(const Receive& receive);

 private:
  struct Watched {
    Pid pid{};
    ThreadProbe probe;
    std::optional<ThreadActivity> blocked_at;  // set while it is known to be in one wait
    Nanoseconds unreported{};
    Clock::time_point last_report;
    bool is_listed = true;
  };

  std::optional<ThreadSnapshot> read_blocked(Tid tid, const Watched& thread);
  static void report_rest(Tid tid, Watched& thread, const Receive& receive);

  Nanoseconds period_;
  EventQueue& notes_;
  std::unordered_map<Tid, Watched> threads_;
  std::optional<Clock::time_point> last_tick_;
  Clock::time_point next_tick_;
};

}  // namespace prof::platform
