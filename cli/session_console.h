#pragma once

#include <string>

#include "cli/console.h"
#include "core/record/session_observer.h"

namespace prof::cli {

// What `record` and `top` say alike.
class SessionConsole : public SessionObserver {
 public:
  void on_waiting_for_command(Pid pid) final {
    print_status("waiting for the command, process " + std::to_string(number(pid)) + ", to end");
  }
  void on_command_left_running(Pid pid) final {
    print_status("the command runs on, as process " + std::to_string(number(pid)));
  }
};

}  // namespace prof::cli
