#include "cli/verify/checks.h"

#include <algorithm>

#include "core/base/text/file_name.h"
#include "core/query/call_counts.h"
#include "core/query/coverage.h"
#include "core/query/hotspots.h"
#include "platform/known_work.h"

namespace prof::cli {
namespace {

using Unit = Check::Unit;
using Options = std::vector<std::string>;
using Checks = std::vector<Check>;

// Chance alone then fails a check less than once in ten thousand runs.
constexpr double standard_errors = 4;

// A run's figures, by the names of the known functions without their prefix.
class Figures {
 public:
  explicit Figures(KnownRun run)
      : run_(std::move(run)), selection_(run_.profile, {}), times_(times_by_function(selection_)) {}

  double printed(const std::string& name) const { return run_.printed.contains(name) ? run_.printed.at(name) : 0; }
  double sampled() const { return selection_.total().sampled_seconds(); }
  double unseen() const { return to_seconds(unseen_time(selection_)); }
  double unseen_between_samples() const {
    const auto found = selection_.unseen().find(UnseenCause::BetweenSamples);
    return found == selection_.unseen().end() ? 0 : to_seconds(found->second);
  }
  double samples() const { return static_cast<double>(std::max<std::uint64_t>(selection_.total().samples, 1)); }

  Cost cost(const std::string& name) const {
    Cost sum;
    for (const FunctionId id : functions_named(name)) sum += times_[id].total;
    return sum;
  }

  double calls(const std::string& name) const {
    const MeasuredCalls& measured = selection_.calls();
    std::uint64_t sum = 0;
    for (const FunctionId id : functions_named(name)) sum += measured.calls(id).value_or(0);
    return static_cast<double>(sum);
  }

  Check share_check(std::string name, double expected, double part, double whole, double least_tolerance) const {
    const double by_chance = standard_errors * std::sqrt(expected * (1 - expected) / samples());
    return {std::move(name), Unit::Share, expected, whole > 0 ? part / whole : 0, std::max(least_tolerance, by_chance)};
  }

  Check accounting_check(const std::string& program) const {
    constexpr double clock_steps = 0.03;  // of the coarsest clocks, at each end
    return {program + ": sampled plus unseen time", Unit::Seconds, printed("cpu"), sampled() + unseen(),
            0.05 * printed("cpu") + clock_steps,    unseen()};
  }

 private:
  std::vector<FunctionId> functions_named(const std::string& name) const {
    std::vector<FunctionId> found;
    for (const FunctionId id : selection_.functions().ids()) {
      const std::string& own = selection_.functions()[id].name;
      if (own.substr(0, own.find('(')) == "prof_known_" + name) found.push_back(id);
    }
    return found;
  }

  KnownRun run_;
  Selection selection_;
  Table<FunctionId, Times> times_;
};

Checks split(KnownRecorder& recorder, const Options& options) {
  const Figures run(recorder.attach(KnownProgram::Split, options));
  const auto check = [&](const char* name, const char* function, double expected) {
    return run.share_check(name, expected, run.cost(function).seconds(), run.sampled() + run.unseen(), 0.05);
  };
  return {check("steady split: the function with 6 parts of 10", "first", 0.6),
          check("steady split: the function with 1 part of 10", "third", 0.1), run.accounting_check("steady split")};
}

Checks after_sleep(KnownRecorder& recorder, const Options& options) {
  const Figures run(recorder.attach(KnownProgram::AfterSleep, options));
  const double first = run.cost("first").seconds();
  return {run.share_check("bursts after a sleep: the first of two equal functions", 0.5, first,
                          first + run.cost("second").seconds(), 0.08)};
}

Checks tick_driven(KnownRecorder& recorder, const Options& options) {
  const Figures run(recorder.attach(KnownProgram::TickDriven, options));
  const double expected = run.printed("first");
  const double unseen = run.unseen_between_samples();
  return {{"tick-driven loop: its work, sampled or unseen", Unit::Seconds, expected,
           run.cost("first").seconds() + unseen,
           expected * std::max(0.15, standard_errors / 2 / std::sqrt(run.samples())), unseen}};
}

Checks blocked_read(KnownRecorder& recorder, const Options& options) {
  const Figures run(recorder.attach(KnownProgram::BlockedRead, options));
  const double reading = run.cost("read").seconds();
  const double working = run.cost("first").seconds();
  return {run.share_check("blocked read: the work's share of its thread", 1, working, reading + working, 0.1)};
}

Checks busy_kernel(KnownRecorder& recorder, const Options& options) {
  const Figures run(recorder.attach(KnownProgram::BusyKernel, options));
  const double expected = run.printed("kernel") / (run.printed("kernel") + run.printed("first"));
  const double all = run.sampled() + run.unseen();
  Check check = run.share_check("busy system call: its share, sampled or unseen", expected,
                                run.cost("kernel").seconds() + run.unseen(), all, 0.08);
  check.unseen = all > 0 ? run.unseen() / all : 0;
  return {check};
}

Checks short_threads(KnownRecorder& recorder, const Options& options) {
  return {Figures(recorder.attach(KnownProgram::ShortThreads, options)).accounting_check("short threads")};
}

Checks waits(KnownRecorder& recorder, Options options) {
  options.emplace_back("--wall");
  const Figures run(recorder.attach(KnownProgram::Waits, options));
  const auto check = [&](const char* name, const char* function) {
    return Check{name, Unit::Seconds, run.printed(function), to_seconds(run.cost(function).waiting_beside),
                 0.15 * run.printed(function)};
  };
  return {check("waits: brief sleeps", "short_wait"), check("waits: sleeps of 40 ms", "long_wait")};
}

Checks killed_recorder(KnownRecorder& recorder, const Options& options) {
  const KnownRun run = recorder.attach_and_kill(options);
  std::map<UnseenCause, Nanoseconds> unseen;
  return {{"killed recorder: targets that run on", Unit::Count, 1, run.printed.at("alive")},
          {"killed recorder: files that open with samples", Unit::Count, 1,
           count_samples(run.profile, unseen) > 0 ? 1.0 : 0.0}};
}

Checks calls(KnownRecorder& recorder, Options options) {
  options.insert(options.end(), {"--count-calls", std::string(file_name_of(platform::own_program())), "--function",
                                 "prof_known_counted"});
  const Figures run(recorder.launch(KnownProgram::Calls, options));
  return {{"call counts: one function's calls", Unit::Count, known_calls, run.calls("counted")}};
}

}  // namespace

std::vector<Experiment> sampling_experiments() {
  return {{"steady split", split},
          {"bursts after a sleep", after_sleep},
          {"tick-driven loop", tick_driven},
          {"blocked read", blocked_read},
          {"busy system call", busy_kernel},
          {"short threads", short_threads},
          {"waits", waits},
          {"killed recorder", killed_recorder}};
}

Experiment counting_experiment() { return {"call counts", calls}; }

}  // namespace prof::cli
