#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/query_options.h"
#include "cli/record_options.h"
#include "cli/verify/known_programs.h"
#include "cli/verify/verify.h"
#include "core/base/exit_status.h"
#include "platform/doctor.h"

namespace prof::cli {
namespace {

struct DoctorOptions {
  bool verify = false;
  std::string sampler = "auto";
  std::string format = "text";
};

Choices<Format> formats() { return {"format", {{"text", Format::Text}, {"json", Format::Json}}}; }

int run(const DoctorOptions& options) {
  const Format format = formats().parse(options.format);
  const SamplerOptions::Method method = samplers().parse(options.sampler);
  if (options.verify) return static_cast<int>(verify(method, format) ? ExitStatus::Success : ExitStatus::Failure);
  if (format != Format::Text || method != SamplerOptions::Method::Auto)
    throw Error("--format and --sampler are for --verify", "add --verify, or leave them out", ErrorKind::Usage);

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
  const auto options = std::make_shared<DoctorOptions>();
  return {.name = "doctor",
          .summary = "Try what prof needs of this machine, and say how to unlock the rest",
          .options = {{"--verify", "", "Profile built-in programs with known answers, and compare", &options->verify},
                      {"--sampler", "SAMPLER", "With --verify, on Linux: check only perf or ptrace", &options->sampler,
                       samplers().words()},
                      format_option(formats(), options->format)},
          .examples =
              "  prof doctor\n  prof doctor --verify    are prof's figures right on this machine? It takes under a "
              "minute\n",
          .run = [options] { return run(*options); }};
}

Command known_command() {
  const auto program = std::make_shared<std::optional<std::int64_t>>();
  return {.name = known_program_command, .options = {{"NUMBER", "", "", program.get()}}, .run = [program] {
            return run_known_program(static_cast<KnownProgram>(program->value_or(0)));
          }};
}

}  // namespace prof::cli
