#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/query_options.h"
#include "platform/doctor.h"

namespace prof::cli {
namespace {

int run() {
  const TextStyle style = output_style();
  for (const platform::Trial& trial : platform::trials()) {
    try {
      print(paragraph(fmt::format("works  {}: {}", trial.name, trial.run()), style, Tone::Good));
    } catch (const Error& error) {
      print(paragraph(fmt::format("no     {}: {}", trial.name, error.what()), style, Tone::Bold));
      print(paragraph("       cure: " + error.hint().substr(0, error.hint().find('\n')), style));
    }
  }
  return 0;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Try what prof needs of this machine, and say how to unlock the rest",
          .examples = "  prof doctor\n",
          .run = run};
}

}  // namespace prof::cli
