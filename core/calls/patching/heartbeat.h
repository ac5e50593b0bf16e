#pragma once

#include <chrono>
#include <future>

#include "core/calls/patching/mailbox.h"

namespace prof {

// Shows held threads that prof is alive, from a thread of its own, as an answer can take seconds. Destroying it closes
// the mailbox.
class Heartbeat {
 public:
  explicit Heartbeat(const Mailbox& mailbox)
      : beating_(std::async(std::launch::async, [&mailbox, ended = end_.get_future()] {
          while (ended.wait_for(std::chrono::milliseconds(25)) == std::future_status::timeout) mailbox.beat();
          mailbox.close();
        })) {}
  ~Heartbeat() { end_.set_value(); }

 private:
  std::promise<void> end_;
  std::future<void> beating_;  // its destructor waits
};

}  // namespace prof
