#include <memory>

#include "cli/commands.h"
#include "cli/open_recording.h"
#include "core/base/text/choices.h"
#include "platform/control.h"

namespace prof::cli {

Command control_command() {
  struct ControlOptions {
    std::string action;
    std::string file = default_recording;
  };
  const auto options = std::make_shared<ControlOptions>();
  using enum ControlRequest;
  const Choices<ControlRequest> actions("action", {{"pause", Pause}, {"resume", Resume}, {"stop", Stop}});
  return {.name = "control",
          .summary = "Pause, resume or stop a recording that is going on",
          .options = {{"ACTION", "", actions.listed(), &options->action, actions.words()},
                      {"FILE", "", "The file that it records to (default prof.data)", &options->file}},
          .examples =
              "  prof record -p 4242 --paused &\n"
              "  prof control resume; ./run-the-job; prof control stop\n",
          .run = [options, actions] {
            platform::send_request(options->file, actions.parse(options->action));
            return 0;
          }};
}

}  // namespace prof::cli
