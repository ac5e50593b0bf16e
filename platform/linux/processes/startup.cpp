#include "platform/startup.h"

#include "platform/doctor.h"
#include "platform/linux/processes/signal_mask.h"

namespace prof::platform {

std::vector<std::string> start_up(int argc, char** argv) {
  const sigset_t write_failures = signal_set({SIGPIPE, SIGXFSZ});
  pthread_sigmask(SIG_BLOCK, &write_failures, nullptr);
  if (argc < 1) return {};
  return {argv + 1, argv + argc};
}

std::optional<int> run_helper(const std::vector<std::string>& arguments) {
  return arguments == std::vector<std::string>{busy_helper} ? std::optional(keep_busy()) : std::nullopt;
}

}  // namespace prof::platform
