#include "platform/make_sampler.h"
#include "platform/windows/processes/child_command.h"

namespace prof::platform {
namespace {

class JobLauncher final : public Launcher {
 public:
  std::unique_ptr<LaunchedCommand> launch(const std::vector<std::string>& command, HeldAtLoads held,
                                          const std::function<void(Pid)>& before_start) override {
    if (held == HeldAtLoads::No) return std::make_unique<ChildCommand>(command, before_start, 0);
    // Only a debugger hears of loads in time. A program that starts under one gets a slower heap, unless this is set.
    SetEnvironmentVariableW(L"_NO_DEBUG_HEAP", L"1");
    return std::make_unique<ChildCommand>(command, before_start, DEBUG_ONLY_THIS_PROCESS);
  }
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(EventQueue& /*events*/) { return std::make_unique<JobLauncher>(); }

}  // namespace prof::platform
