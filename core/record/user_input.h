#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "core/base/chore.h"
#include "core/record/input_source.h"

namespace prof {

// What the user has asked of a recording so far: by interrupts, `prof control` and the space bar.
// The first interrupt stops sampling, and a second gives up on names and on waiting for the command.
class UserInput {
 public:
  UserInput(InputSource& source, const TimeSource& time, bool starts_paused)
      : source_(source), time_(time), is_paused_(starts_paused) {}

  // Takes in whatever has been asked since the last call. It is for the sampling thread.
  void poll();

  // The rest is safe to call from any thread.
  bool is_paused() const { return is_paused_; }
  bool wants_stop() const { return wants_stop_; }
  void resume() { is_paused_ = false; }
  void request_stop() { wants_stop_ = true; }

  std::optional<Interrupt> first_interrupt();
  bool was_interrupted_again();

 private:
  void take_interrupt();

  InputSource& source_;
  const TimeSource& time_;
  Chore polling_{{.shortest = std::chrono::milliseconds(8)}};  // a little under a round of sampling
  std::atomic<bool> is_paused_;
  std::atomic<bool> wants_stop_ = false;

  std::mutex interrupt_mutex_;
  std::optional<Interrupt> first_interrupt_;
  TimePoint first_interrupt_time_;
  bool was_interrupted_again_ = false;
};

}  // namespace prof
