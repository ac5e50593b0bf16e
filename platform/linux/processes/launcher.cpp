#include "platform/linux/processes/child_command.h"
#include "platform/linux/processes/invoking_user.h"
#include "platform/make_sampler.h"

namespace prof::platform {
namespace {

class ForkLauncher final : public Launcher {
 public:
  explicit ForkLauncher(EventQueue& events) : events_(events) {}

  std::unique_ptr<LaunchedCommand> launch(const std::vector<std::string>& command,
                                          const std::function<void(Pid)>& before_start) override {
    auto child = std::make_unique<ChildCommand>(command, before_start);
    if (sudo_user()) {
      events_.push({{},
                    Noted{"the command runs as root, as prof does; to run it as yourself, use "
                          "`sudo prof record -- sudo -u USER COMMAND`"}});
    }
    return child;
  }

 private:
  EventQueue& events_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(EventQueue& events) { return std::make_unique<ForkLauncher>(events); }

}  // namespace prof::platform
