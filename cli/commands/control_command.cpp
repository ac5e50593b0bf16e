#include <array>
#include <memory>

#include "cli/commands.h"
#include "cli/open_recording.h"
#include "core/base/text/nearest.h"
#include "platform/control.h"

namespace prof::cli {

Command control_command() {
  struct ControlOptions {
    std::string action;
    std::string file = default_recording;
  };
  const auto options = std::make_shared<ControlOptions>();
  return {.name = "control",
          .summary = "Pause, resume or stop a recording that is going on",
          .options = {{"ACTION", "", "pause, resume or stop", &options->action, "pause resume stop"},
                      {"FILE", "", "The file that it records to (default prof.data)", &options->file}},
          .examples =
              "  prof record -p 4242 --paused &\n"
              "  prof control resume; ./run-the-job; prof control stop\n",
          .run = [options] {
            using enum platform::Request;
            constexpr std::array requests{Pause, Resume, Stop};
            platform::send_request(options->file,
                                   requests[choose("action", options->action, {"pause", "resume", "stop"})]);
            return 0;
          }};
}

}  // namespace prof::cli
