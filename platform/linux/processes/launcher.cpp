#include "platform/linux/processes/child_command.h"
#include "platform/linux/processes/invoking_user.h"
#include "platform/make_sampler.h"

namespace prof::platform {
namespace {

class ForkLauncher final : public Launcher {
 public:
  ForkLauncher(EventQueue& events, bool will_terminate) : events_(events), will_terminate_(will_terminate) {}

  std::unique_ptr<LaunchedCommand> launch(const std::vector<std::string>& command,
                                          const std::function<void(Pid)>& before_start) override {
    auto child = std::make_unique<ChildCommand>(command, before_start, will_terminate_);
    if (sudo_user()) {
      events_.push({{},
                    Noted{"the command runs as root, as prof does; to run it as yourself, use "
                          "`sudo prof record -- sudo -u USER COMMAND`"}});
    }
    return child;
  }

 private:
  EventQueue& events_;
  bool will_terminate_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(EventQueue& events, bool will_terminate) {
  return std::make_unique<ForkLauncher>(events, will_terminate);
}

}  // namespace prof::platform
