#include "platform/startup.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "platform/doctor.h"
#include "platform/linux/processes/given_state.h"

namespace prof::platform {

std::vector<std::string> start_up(int argc, char** argv) {
  take_over_process();
  // File capabilities make a process undumpable, which hides its /proc/PID/fd even from its own helpers, and they read
  // the modules that it holds there. Its memory stays closed to processes that lack those capabilities.
  if (getuid() == geteuid() && getgid() == getegid()) prctl(PR_SET_DUMPABLE, 1);
  if (argc < 1) return {};
  return {argv + 1, argv + argc};
}

std::optional<int> run_helper(const std::vector<std::string>& arguments) {
  return arguments == std::vector<std::string>{busy_helper} ? std::optional(keep_busy()) : std::nullopt;
}

}  // namespace prof::platform
