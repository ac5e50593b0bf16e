#include "core/query/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/ranked.h"

namespace prof {
namespace {

constexpr double notable_share = 0.05;
// From here on, a share is within ten points nineteen times in twenty.
constexpr std::uint64_t enough_samples = 100;

struct Explanation {
  const char* cause;
  const char* cure;
};

Explanation explain(UnseenCause cause, const RecordingInfo& info) {
  const bool is_perf = info.sampler == "perf";
  const char* for_short_tasks = "profile a run in which they last longer";
  if (info.system == System::Linux) for_short_tasks = "the perf sampler sees more of them";
  if (is_perf) for_short_tasks = info.covers_kernel ? "raise -F" : "run prof with sudo, or raise -F";
  switch (cause) {
    case UnseenCause::BetweenSamples:
      return {"in bursts that fell between samples", is_perf ? "raise -F" : "record more of them, or raise -F"};
    case UnseenCause::ShortThreads:
      return {"in threads too short-lived to be sampled fully", for_short_tasks};
    case UnseenCause::ShortProcesses:
      return {"in child processes too short-lived to be sampled fully", for_short_tasks};
    case UnseenCause::KernelTime:
      return {"in the kernel, for system calls and page faults, which this user may not sample",
              "--sampler ptrace charges it to the code that caused it, without root"};
    case UnseenCause::LostSamples:
      return {"in samples that were lost", "lower -F"};
    case UnseenCause::Refused:
      return {"in a process that the system would not let prof sample", "`prof doctor` shows what is allowed"};
    case UnseenCause::Throttled:
      return {"while the kernel throttled sampling", "lower -F"};
    case UnseenCause::AroundWaits:
      return {"in the kernel, on entering and leaving waits and prof's own stops", "a lower -F makes fewer stops"};
    case UnseenCause::Exiting:
      return {"in the kernel, freeing the memory of a process that had ended", "none of its code ran then"};
  }
  return {"for a reason that a newer prof can name", "open it with that"};
}

Nanoseconds sum_of(const std::map<UnseenCause, Nanoseconds>& unseen) {
  Nanoseconds sum{};
  for (const auto& [cause, time] : unseen) sum += time;
  return sum;
}

// What the CPU clock has beyond the samples, in a recording that does not say where.
Nanoseconds unplaced_time(const Selection& selection) {
  const Filter& filter = selection.filter();
  const std::optional<CpuTime>& clock = selection.profile().totals.cpu_clock;
  const bool is_whole =
      filter.processes.empty() && filter.threads.empty() && !filter.from_seconds && !filter.to_seconds;
  if (!clock || !is_whole) return {};
  // A recorder leaves out remainders of up to a hundredth.
  const Nanoseconds rest = clock->total() - selection.cpu_time();
  return rest > clock->total() / 50 && rest > 2 * selection.profile().info.period() ? rest : Nanoseconds{};
}

}  // namespace

Nanoseconds unseen_time(const Selection& selection) { return sum_of(selection.unseen()) + unplaced_time(selection); }

std::optional<std::string> unseen_note(const Selection& selection) {
  if (selection.filter().measure == Measure::Waiting || !selection.quantity().is_time()) return std::nullopt;
  const Profile& profile = selection.profile();
  const Nanoseconds unplaced = unplaced_time(selection);
  const Nanoseconds unseen = unseen_time(selection);
  const Nanoseconds all = selection.cpu_time() + unplaced;
  if (share(unseen, all) <= notable_share) return std::nullopt;

  std::map<UnseenCause, Nanoseconds> causes = selection.unseen();
  if (!profile.info.covers_kernel && causes.empty())
    causes[UnseenCause::KernelTime] = std::min(unplaced, profile.totals.cpu_clock->system);
  std::string note =
      fmt::format("{:.3f} s of the {:.3f} s of CPU time ({:.0f}%) is unseen, so any function may have had more",
                  to_seconds(unseen), to_seconds(all), 100 * share(unseen, all));
  for (const auto& [cause, time] : ranked(causes)) {
    if (time < unseen / 5) break;
    const Explanation why = explain(cause, profile.info);
    note += fmt::format(". {:.3f} s was {}: {}", to_seconds(time), why.cause, why.cure);
  }
  return note;
}

std::optional<std::string> few_samples_note(const Selection& selection) {
  const std::uint64_t samples = selection.total().samples;
  // One sample of a wait can stand for all of it, exactly.
  const bool measures_running = selection.filter().measure.value_or(Measure::Running) == Measure::Running;
  if (samples == 0 || samples >= enough_samples || !measures_running) return std::nullopt;
  const std::optional<MetricId> event = selection.resolved().event;
  if (event && selection.profile().metrics[*event].period == 1) return std::nullopt;  // every one was sampled
  // Two standard errors of a share of one half.
  return fmt::format(
      "too few samples: a percentage can be off by {:.0f} points; record for longer, or {}",
      100 / std::sqrt(static_cast<double>(samples)),
      event ? fmt::format("give a shorter period, with -e {}:PERIOD", selection.quantity().event) : "raise -F");
}

std::optional<std::string> excess_waiting_note(const Selection& selection) {
  const Filter& filter = selection.filter();
  if ((!filter.from_seconds && !filter.to_seconds) || !selection.quantity().is_time()) return std::nullopt;
  const double length =
      filter.to_seconds.value_or(to_seconds(selection.profile().totals.duration)) - filter.from_seconds.value_or(0);
  std::map<ThreadId, double> waited;
  for (const auto& [thread, stack, cut_after, cost] : selection.stack_totals()) {
    const bool measures_waiting = filter.measure.value_or(Measure::Running) != Measure::Running;
    waited[thread] += measures_waiting ? cost.seconds() : to_seconds(cost.waiting_beside);
    if (waited[thread] > 0 && waited[thread] > 1.01 * length && selection.profile().info.covers_waiting)
      return "a thread has more time than this range is long, as one sample can stand for several short waits nearby; "
             "widen the range";
  }
  return std::nullopt;
}

Error why_no_samples(const Profile& profile, const std::map<UnseenCause, Nanoseconds>& unseen) {
  const RecordingTotals& totals = profile.totals;
  if (totals.paused > totals.duration * 0.9)
    return Error("sampling was paused throughout",
                 "record again with a shorter --delay or, with --paused, use `prof control resume` meanwhile");
  if (!totals.obstacle.empty()) return Error(totals.obstacle, "");
  // Less than a few periods can well go unsampled by chance.
  if (const Nanoseconds time = sum_of(unseen); time > 5 * profile.info.period()) {
    const Explanation why = explain(ranked(unseen).front().first, profile.info);
    return Error(fmt::format("the target used {:.3f} s of CPU time, but {}", to_seconds(time), why.cause), why.cure);
  }
  const Nanoseconds used = totals.cpu_clock ? totals.cpu_clock->total() : Nanoseconds{};
  if (used > std::max<Nanoseconds>(totals.duration / 10, std::chrono::milliseconds(10))) {
    return Error(fmt::format("the target used {:.3f} s of CPU time, too little for a sample at {} Hz", to_seconds(used),
                             profile.info.rate_hz),
                 "raise the rate with -F, or record for longer");
  }
  return Error(fmt::format("the target used next to no CPU time in the {:.3f} s recorded", to_seconds(totals.duration)),
               "record while it is busy, for longer, at a higher rate with -F, or with --wall to see where it waits");
}

std::uint64_t count_samples(const Profile& profile, std::map<UnseenCause, Nanoseconds>& unseen) {
  const bool has_unseen =
      std::ranges::any_of(profile.modules, [](const Module& module) { return module.kind() == ModuleKind::Unseen; });
  if (!has_unseen) return profile.samples.size();
  std::uint64_t count = 0;
  for (const Sample& sample : profile.samples) {
    const Frame& frame = profile.frames[profile.stacks[sample.stack].frame];
    if (sample.metric == running_time && profile.modules[frame.module].kind() == ModuleKind::Unseen) {
      unseen[static_cast<UnseenCause>(frame.address)] += sample.duration();
    } else {
      ++count;
    }
  }
  return count;
}

}  // namespace prof
