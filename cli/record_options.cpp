#include "cli/record_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"

namespace prof::cli {
namespace {

constexpr std::int64_t max_rate_hz = 1'000'000'000;
constexpr double max_duration_seconds = 1e9;

[[noreturn]] void refuse(const std::string& cause, const std::string& hint) {
  throw Error(cause, hint, ExitStatus::Usage);
}

std::vector<Pid> parse_pids(const std::vector<std::string>& lists) {
  std::vector<Pid> pids;
  for (const std::string& list : lists) {
    for (std::size_t start = 0; start <= list.size();) {
      const std::size_t end = std::min(list.find(',', start), list.size());
      std::int32_t value = 0;
      const auto parsed = std::from_chars(list.data() + start, list.data() + end, value);
      if (parsed.ec != std::errc() || parsed.ptr != list.data() + end || value <= 0) {
        refuse(fmt::format("-p needs process IDs, not '{}'", list), "for example: -p 4242, or -p 4242,4250");
      }
      const Pid pid{static_cast<std::uint32_t>(value)};
      if (std::ranges::find(pids, pid) == pids.end()) pids.push_back(pid);
      start = end + 1;
    }
  }
  return pids;
}

}  // namespace

std::vector<Option> RecordOptions::options() {
  return {
      {"-o,--output", "FILE", "Write to FILE, not prof.data. An earlier one becomes FILE.old", &output},
      {"-F,--frequency", "HZ", "Samples for each second of CPU time (default 997)", &rate_hz},
      {"-d,--duration", "SECONDS", "Stop sampling after this long", &duration_seconds},
      {"--kill", "", "With -d: then end the command, which otherwise runs on", &kill},
      {"-p,--pid", "PID[,PID...]", "Sample processes that are already running", &pid_lists},
      {"--symbol-path", "DIR", "Also look for debug files here (repeatable)", &symbol_paths},
      {"COMMAND", "", "After --: a program to run and sample, with its arguments", &command},
  };
}

SamplerOptions RecordOptions::sampler_options() const {
  constexpr const char* targets = "use `prof record -- COMMAND` to run a program, or `prof record -p PID` to attach";
  SamplerOptions sampler{.command = command, .pids = parse_pids(pid_lists)};
  if (command.empty() && sampler.pids.empty()) refuse("nothing to record", targets);
  if (!command.empty() && !sampler.pids.empty()) refuse("both -p and a command were given", targets);
  if (output.empty()) refuse("-o needs a file name", "for example: -o before.data");

  if (rate_hz) {
    if (*rate_hz < 1 || *rate_hz > max_rate_hz) {
      refuse(fmt::format("-F {} is not a sampling rate", *rate_hz), "give samples a second, such as -F 997");
    }
    sampler.rate_hz = static_cast<std::uint32_t>(*rate_hz);
  }
  if (duration_seconds) {
    if (*duration_seconds <= 0 || *duration_seconds > max_duration_seconds) {
      refuse(fmt::format("-d {} is not a duration", *duration_seconds), "give seconds above zero, such as -d 2.5");
    }
    sampler.duration = std::chrono::ceil<Nanoseconds>(std::chrono::duration<double>(*duration_seconds));
  }
  if (kill && command.empty()) refuse("--kill is for a command that prof runs", "prof never ends an attached process");
  if (kill && !duration_seconds) refuse("--kill needs -d", "say when to end the command, such as -d 10 --kill");
  return sampler;
}

}  // namespace prof::cli
