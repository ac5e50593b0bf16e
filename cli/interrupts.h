#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "platform/interrupt.h"

namespace prof::cli {

// The first interrupt stops sampling, and a second gives up on names and on waiting for the command.
// Safe to use from several threads.
class Interrupts {
 public:
  std::optional<platform::Interrupt> first() {
    const std::lock_guard lock(mutex_);
    poll();
    return first_;
  }

  bool repeated() {
    const std::lock_guard lock(mutex_);
    poll();
    return repeated_;
  }

 private:
  void poll() {
    const std::optional<platform::Interrupt> interrupt = watch_.poll();
    if (!interrupt) return;
    const auto now = std::chrono::steady_clock::now();
    if (!first_) {
      first_ = interrupt;
      first_time_ = now;
    }
    // timeout and sudo send one signal twice: to prof, and to its process group.
    repeated_ = repeated_ || now - first_time_ > std::chrono::milliseconds(300);
  }

  std::mutex mutex_;
  platform::InterruptWatch watch_;
  std::optional<platform::Interrupt> first_;
  std::chrono::steady_clock::time_point first_time_;
  bool repeated_ = false;
};

}  // namespace prof::cli
