#include "cli/verify/verify.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/console.h"
#include "cli/query_options.h"
#include "cli/verify/checks.h"
#include "cli/version.h"
#include "platform/doctor.h"
#include "platform/known_work.h"
#include "platform/make_sampler.h"

namespace prof::cli {
namespace {

using Method = SamplerOptions::Method;

std::string figure(double value, Check::Unit unit) {
  if (unit == Check::Unit::Share) return fmt::format("{:.1f}%", 100 * value);
  return unit == Check::Unit::Seconds ? fmt::format("{:.3f} s", value) : fmt::format("{:.0f}", value);
}

const char* unit_name(Check::Unit unit) {
  return unit == Check::Unit::Share ? "share" : unit == Check::Unit::Seconds ? "seconds" : "count";
}

std::string mechanisms_of(const RecordingInfo& info) {
  if (info.system == System::Windows) return platform::sampling_mechanisms();
  if (info.sampler != "perf") return "stops by ptrace, and the scheduler's clocks";
  return fmt::format("events {}, and context-switch records",
                     info.covers_kernel ? "in user code and the kernel" : "in user code only");
}

// Text is printed as it comes, and JSON at the end.
class Results {
 public:
  explicit Results(Format format) : is_text_(format == Format::Text) {
    say(fmt::format("prof {} on {}", version, platform::system_version()), Tone::Bold);
  }

  void begin_sampler(const RecordingInfo& info) {
    sampler_ = info.sampler;
    samplers_.push_back({{"name", sampler_}, {"mechanisms", mechanisms_of(info)}});
    say("", Tone::Plain);
    say(fmt::format("The {} sampler: {}", sampler_, mechanisms_of(info)), Tone::Bold);
    say(row("", "Expected", "Within", "Measured", "Check"), Tone::Dim);
  }

  bool take_retry() { return retries_left_-- > 0; }

  void add(const Check& check, int tries) {
    failures_ += check.has_passed() ? 0 : 1;
    checks_.push_back({{"name", check.name},
                       {"sampler", sampler_},
                       {"unit", std::string(unit_name(check.unit))},
                       {"expected", check.expected},
                       {"tolerance", check.tolerance},
                       {"measured", check.measured},
                       {"unseen", check.unseen},
                       {"passed", check.has_passed()},
                       {"tries", std::int64_t{tries}}});
    const bool is_notable = check.unseen > 0.05 * check.measured;
    const std::string unseen = is_notable ? fmt::format(" ({} unseen)", figure(check.unseen, check.unit)) : "";
    say(row(check.has_passed() ? "ok" : "FAILED", figure(check.expected, check.unit),
            figure(check.tolerance, check.unit), figure(check.measured, check.unit),
            check.name + unseen + (tries > 1 ? fmt::format(" (try {})", tries) : "")),
        check.has_passed() ? Tone::Plain : Tone::Hot);
  }

  void add_failure(const std::string& name, const Error& error) {
    ++failures_;
    checks_.push_back({{"name", name},
                       {"sampler", sampler_},
                       {"expected", {}},
                       {"measured", {}},
                       {"passed", false},
                       {"error", std::string(error.what())}});
    say(row("FAILED", "-", "-", "-", fmt::format("{}: {}", name, error.what())), Tone::Hot);
  }

  void add_skip(const std::string& name, const Error& error) {
    const std::string cure = error.hint().substr(0, error.hint().find('\n'));
    skipped_.push_back({{"name", name}, {"reason", std::string(error.what())}, {"cure", cure}});
    say(fmt::format("not checked: {}: {}; {}", name, error.what(), cure), Tone::Dim);
  }

  bool finish() {
    if (!is_text_) {
      print(to_json({{"prof_version", std::string(version)},
                     {"system", platform::system_version()},
                     {"samplers", samplers_},
                     {"skipped", skipped_},
                     {"checks", checks_}}));
    }
    say("", Tone::Plain);
    if (checks_.empty()) throw Error("no sampler works here", "`prof doctor` says why");
    say(failures_ == 0
            ? fmt::format("All {} checks passed.", checks_.size())
            : fmt::format("{} of {} checks failed. If that recurs on an otherwise idle machine, do not trust prof "
                          "here on code of that kind, and please report this output.",
                          failures_, checks_.size()),
        failures_ == 0 ? Tone::Good : Tone::Hot);
    return failures_ == 0;
  }

 private:
  static std::string row(std::string_view verdict, std::string_view expected, std::string_view tolerance,
                         std::string_view measured, std::string_view name) {
    return fmt::format("{:<6} {:>8} {:>8} {:>8}  {}", verdict, expected, tolerance, measured, name);
  }

  void say(const std::string& line, Tone tone) const {
    if (is_text_) print(paragraph(line, output_style(), tone));
  }

  bool is_text_;
  std::string sampler_;
  std::vector<Record> samplers_;
  std::vector<Record> checks_;
  std::vector<Record> skipped_;
  int failures_ = 0;
  int retries_left_ = 5;
};

// Other load, or a hypervisor that takes the CPUs away, can spoil one run. A fault of prof's spoils them all. So an
// experiment that fails is run again, as far as that keeps the whole under a minute.
void run(const Experiment& experiment, const std::vector<std::string>& options, Results& results) {
  constexpr int most_tries = 3;
  KnownRecorder recorder;  // its failure is the machine's, and no failed check
  try {
    std::vector<Check> checks = experiment.run(recorder, options);
    int tries = 1;
    for (; tries < most_tries && !std::ranges::all_of(checks, &Check::has_passed) && results.take_retry(); ++tries)
      checks = experiment.run(recorder, options);
    for (const Check& check : checks) results.add(check, tries);
  } catch (const Error& error) {
    results.add_failure(experiment.name, error);
  }
}

void verify_sampler(Method method, Results& results) {
  RecordingInfo info;
  try {
    info = platform::sample_busy_child(platform::own_program(), method).info;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Usage) throw;
    return results.add_skip(method == Method::Auto   ? "the sampler"
                            : method == Method::Perf ? "the perf sampler"
                                                     : "the ptrace sampler",
                            error);
  }
  results.begin_sampler(info);
  const std::vector<std::string> options{"--sampler", method == Method::Auto ? "auto" : info.sampler};
  for (const Experiment& experiment : sampling_experiments()) run(experiment, options, results);

  const Experiment counting = counting_experiment();
  try {
    platform::try_probes();
  } catch (const Error& error) {
    return results.add_skip(counting.name, error);
  }
  run(counting, options, results);
}

}  // namespace

bool verify(Method method, Format format) {
  Results results(format);
  for (const Method each : method == Method::Auto ? platform::sampling_methods() : std::vector{method})
    verify_sampler(each, results);
  return results.finish();
}

}  // namespace prof::cli
