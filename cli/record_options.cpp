#include "cli/record_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "cli/query_options.h"
#include "core/base/error.h"
#include "core/base/text/choices.h"
#include "symbolize/runtime/python/python_reader.h"

namespace prof::cli {
namespace {

constexpr std::int64_t max_rate_hz = 1'000'000'000;
constexpr double max_duration_seconds = 1e9;

[[noreturn]] void refuse(const std::string& cause, const std::string& hint) {
  throw Error(cause, hint, ErrorKind::Usage);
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

Nanoseconds time_of(double seconds) { return std::chrono::ceil<Nanoseconds>(std::chrono::duration<double>(seconds)); }

void check_one_target(const RecordOptions& options) {
  std::vector<const char*> given;
  for (const auto& [is_given, name] : {std::pair(!options.command.empty(), "a command"),
                                       {!options.pid_lists.empty(), "-p"},
                                       {!options.wanted.programs.empty(), "--name"},
                                       {!options.wanted.modules.empty(), "--module"},
                                       {options.all, "-a"}}) {
    if (is_given) given.push_back(name);
  }
  if (given.size() == 1) return;
  if (options.command.size() == 2 && options.command.front() == "sleep")
    refuse(fmt::format("both a command and {} were given", given[1]),
           fmt::format("to sample for that long, use `-d {0}` in place of `sleep {0}`", options.command.back()));
  const bool means_report = !options.wanted.modules.empty() && !given.empty();
  refuse(given.empty() ? "nothing to record" : fmt::format("both {} and {} were given", given[0], given[1]),
         std::string("choose one target: -- COMMAND, -p PID, --name PROGRAM, --module NAME or -a") +
             (means_report ? "\nto see only one module of it, give --module to `prof report` afterwards" : ""));
}

}  // namespace

Choices<SamplerOptions::Method> samplers() {
  using enum SamplerOptions::Method;
  return {"sampler", {{"auto", Auto}, {"perf", Perf}, {"ptrace", Ptrace}}};
}

Choices<std::optional<ProbeTechnique>> probe_techniques() {
  return {"kind of probe",
          {{"auto", std::nullopt}, {"patch", ProbeTechnique::Patch}, {"uprobe", ProbeTechnique::Uprobe}}};
}

std::vector<Option> RecordOptions::target_options() {
  return {
      {"-p,--pid", "PID[,PID...]", "Sample processes that are already running", &pid_lists},
      {"--children", "", "With -p: also their descendants that are already running", &children},
      {"--name", "PROGRAM", "Sample every process of this program, now or later", &wanted.programs},
      {"-a,--all", "", "Sample every process that you may", &all},
      {"--timeout", "DURATION", "With --name or --module: give up if no such process has come after this long",
       Seconds{&timeout_seconds}},
  };
}

std::vector<Option> RecordOptions::sampling_options() {
  return {
      {"-F,--frequency", "HZ", "Samples for each second of CPU time (default 997)", &rate_hz},
      {"-d,--duration", "DURATION", "Stop sampling after this long, such as 10, 500ms or 2m",
       Seconds{&duration_seconds}},
      {"--kill", "", "With -d: then end the command, which otherwise runs on", &kill},
      {"--delay", "DURATION", "Start sampling only after this long", Seconds{&delay_seconds}},
      {"--wall", "", "Also record where threads wait", &wall},
      {"--python", "", "Also record Python's functions, among the native ones", &python},
      {"--sampler", "SAMPLER", "On Linux: " + samplers().listed(sampler), &sampler, samplers().words()},
  };
}

Option RecordOptions::command_option() {
  return {"COMMAND", "", "A program to run and sample, with its arguments. Put -- before it", &command};
}

std::vector<Option> RecordOptions::options() {
  return joined({{{"-m,--module", "NAME[,NAME...]", "Sample every process that loads this module, now or later",
                   &wanted.modules}},
                 target_options(),
                 {{"-o,--output", "FILE", "Write to FILE, not prof.data. An earlier one becomes FILE.old", &output}},
                 sampling_options(),
                 {{"-e,--event", "NAME[:PERIOD]",
                   "On Linux: also sample this event, such as page-faults or cache-misses", &events},
                  {"--paused", "", "Start paused, until `prof control resume`", &paused},
                  {"--count-calls", "MODULE", "Also count every call to this module's functions", &counted_modules},
                  {"--time-calls", "MODULE", "Count them, and time each one", &timed_modules},
                  {"--function", "GLOB", "Count or time only these functions", &functions},
                  {"--exclude-function", "GLOB", "Leave these functions without probes", &excluded_functions},
                  {"--probes", "KIND", "How calls are counted: " + probe_techniques().listed(probes), &probes,
                   probe_techniques().words()},
                  symbol_path_option(symbol_paths),
                  offline_option(is_offline),
                  command_option()}});
}

RecordPlan RecordOptions::plan() const {
  check_one_target(*this);
  RecordPlan plan{.command = command,
                  .pids = parse_pids(pid_lists),
                  .with_children = children,
                  .kills_command = kill,
                  .symbol_paths = symbol_paths};
  for (const auto* names : {&wanted.modules, &counted_modules, &timed_modules})
    plan.named_modules.insert(plan.named_modules.end(), names->begin(), names->end());
  if (command.empty() && plan.pids.empty()) plan.wanted = wanted;
  if (output.empty() || output == "-") refuse("-o needs a file name", "for example: -o before.data");
  plan.sampler.wall = wall;
  plan.sampler.asks_runtimes = !plan.wanted || !plan.wanted->is_everything();
  plan.sampler.paused = paused || delay_seconds > 0;
  plan.sampler.method = samplers().parse(sampler);
  if (python) plan.sampler.make_interpreter_reader = make_python_reader;
  if (python && plan.sampler.method == SamplerOptions::Method::Perf)
    refuse("--python needs each thread stopped, which perf events do not do", "leave out --sampler perf");
  plan.sampler.events = parse_events(events);
  if (!events.empty() && (python || plan.sampler.method == SamplerOptions::Method::Ptrace)) {
    refuse(fmt::format("the ptrace sampler{} cannot sample events", python ? ", which --python needs," : ""),
           fmt::format("leave out the event, or {}", python ? "--python" : "--sampler ptrace"));
  }

  if (rate_hz) {
    if (*rate_hz < 1 || *rate_hz > max_rate_hz) {
      refuse(fmt::format("-F {} is not a sampling rate", *rate_hz), "give samples a second, such as -F 997");
    }
    plan.sampler.rate_hz = static_cast<std::uint32_t>(*rate_hz);
    plan.sampler.is_rate_chosen = true;
  }
  if (duration_seconds) {
    if (*duration_seconds <= 0 || *duration_seconds > max_duration_seconds) {
      refuse(fmt::format("-d {} is not a duration", *duration_seconds), "give seconds above zero, such as -d 2.5");
    }
    plan.schedule.duration = time_of(*duration_seconds);
  }
  if (delay_seconds) {
    if (*delay_seconds < 0 || *delay_seconds > max_duration_seconds) {
      refuse(fmt::format("--delay {} is not a duration", *delay_seconds), "give seconds, such as --delay 2.5");
    }
    if (paused) refuse("both --delay and --paused were given", "--delay resumes by itself; --paused waits to be told");
    plan.schedule.delay = time_of(*delay_seconds);
  }
  if (timeout_seconds) {
    if (wanted.is_everything())
      refuse("--timeout bounds the wait for --name or --module", "-d bounds the length of a recording");
    if (*timeout_seconds < 0 || *timeout_seconds > max_duration_seconds)
      refuse(fmt::format("--timeout {} is not a duration", *timeout_seconds), "give a time, such as --timeout 30s");
    plan.timeout = time_of(*timeout_seconds);
  }
  if (!counted_modules.empty() && !timed_modules.empty())
    refuse("both --count-calls and --time-calls were given", "--time-calls counts too");
  if (!functions.empty() && counted_modules.empty() && timed_modules.empty())
    refuse("--function chooses the functions to count",
           "add --count-calls MODULE, or give --function to `prof report`");
  if (!excluded_functions.empty() && counted_modules.empty() && timed_modules.empty())
    refuse("--exclude-function chooses functions not to count", "add --count-calls MODULE");
  if (probe_techniques().parse(probes) && counted_modules.empty() && timed_modules.empty())
    refuse("--probes chooses how calls are counted", "add --count-calls MODULE");
  if (children && plan.pids.empty()) refuse("--children is for -p", "a command's descendants are always recorded");
  if (kill && command.empty()) refuse("--kill is for a command that prof runs", "prof never ends an attached process");
  if (kill && !duration_seconds) refuse("--kill needs -d", "say when to end the command, such as -d 10 --kill");
  return plan;
}

}  // namespace prof::cli
