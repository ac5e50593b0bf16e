#include "core/record/target_finder.h"

#include <fmt/core.h>

namespace prof {

TargetFinder::TargetFinder(Wanted wanted, ProcessDirectory& directory, TargetTracker& tracker, const TimeSource& time,
                           std::function<void(const Noted&)> tell)
    : wanted_(std::move(wanted)),
      directory_(directory),
      tracker_(tracker),
      time_(time),
      tell_(std::move(tell)),
      // Looking shares a thread with the sampler, which keeps half the time however slow a look is.
      looking_({.shortest = directory.interval(), .max_share = 0.5}),
      retries_(
          time, [this](Pid pid) { attach(pid); },
          [this](Pid pid, const Error& error, bool is_final) { on_failure(pid, error, is_final); }) {}

void TargetFinder::look() {
  const TimePoint start = time_.now();
  if (!looking_.is_due(start)) return;
  retries_.retry();
  for (const ProcessEntry& process : directory_.changed()) consider(process);
  last_look_ = start;
  looking_.done(start, time_.now());
}

void TargetFinder::consider(const ProcessEntry& process) {
  if (!has_attached_ || wanted_.is_everything()) seen_.add(process, wanted_);
  if (!wanted_.matches(process) || (process.is_denied && wanted_.is_everything())) return;

  Candidate& candidate = candidates_[process.pid];
  if (candidate.birth != process.birth) candidate = {.birth = process.birth, .unwanted_at = last_look_};
  candidate.name = process.name;
  if (candidate.state != Candidate::State::Attached) retries_.attach(process.pid);
}

void TargetFinder::attach(Pid pid) {
  tracker_.attach(pid);
  has_attached_ = true;
  seen_.remove_denied(pid);
  Candidate& candidate = candidates_.at(pid);
  candidate.state = Candidate::State::Attached;
  if (wanted_.is_everything()) return;
  const std::string text = fmt::format("attached to {}, process {}", candidate.name, number(pid));
  if (!candidate.unwanted_at) return tell_({text});
  const auto lateness = std::chrono::ceil<std::chrono::milliseconds>(time_.now() - *candidate.unwanted_at);
  tell_({fmt::format("{}, up to {} ms after it {}; what it did until then is not recorded", text, lateness.count(),
                     wanted_.modules.empty() ? "started" : "loaded the module"),
         Noted::Kind::Caveat});
}

void TargetFinder::on_failure(Pid pid, const Error& error, bool is_final) {
  if (error.kind() == ErrorKind::StillStarting && !is_final) return;
  if (wanted_.is_everything()) {
    if (error.kind() != ErrorKind::NoSuchProcess) seen_.add_denied(pid);
    return;
  }
  Candidate& candidate = candidates_.at(pid);
  if (std::exchange(candidate.state, Candidate::State::ToldOfRefusal) == Candidate::State::ToldOfRefusal) return;
  const std::string first_line_of_hint = error.hint().substr(0, error.hint().find('\n'));
  tell_({fmt::format("{}; {}", error.what(), first_line_of_hint)});
}

Error TargetFinder::nothing_found() const {
  const char* advice = wanted_.modules.empty() ? "" : "\na very short load can be missed: record its host with --name";
  const bool was_refused = std::ranges::any_of(
      candidates_, [](const auto& entry) { return entry.second.state == Candidate::State::ToldOfRefusal; });
  return Error(
      fmt::format("nothing was recorded: prof attached to no {}", wanted_.is_everything() ? "process" : wanted_.text()),
      was_refused ? "it found one, but could not attach: see the note above"
                  : seen_.hint(wanted_, directory_) + advice);
}

}  // namespace prof
