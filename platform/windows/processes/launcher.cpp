#include "platform/make_sampler.h"
#include "platform/windows/processes/child_command.h"

namespace prof::platform {
namespace {

class JobLauncher final : public Launcher {
 public:
  explicit JobLauncher(EventQueue& events) : events_(events) {}

  std::unique_ptr<LaunchedCommand> launch(const std::vector<std::string>& command,
                                          const std::function<void(Pid)>& before_start) override {
    auto child = std::make_unique<ChildCommand>(command, before_start);
    if (const std::optional<DWORD> reason = child->job_error()) {
      events_.push({{},
                    Noted{"the command could not be put in a job (" + error_text(*reason) +
                              "), so its children are found late, short ones are missed, and --kill ends only itself",
                          Noted::Kind::Caveat}});
    }
    return child;
  }

 private:
  EventQueue& events_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(EventQueue& events, bool /*will_terminate*/) {
  return std::make_unique<JobLauncher>(events);
}

}  // namespace prof::platform
