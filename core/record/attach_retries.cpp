#include "core/record/attach_retries.h"

#include <utility>

namespace prof {

void AttachRetries::attach(Pid pid) {
  failures_.erase(pid);
  attempt(pid, time_.now() + retry_window, nullptr);
}

void AttachRetries::retry() {
  for (const auto& [pid, failure] : std::exchange(failures_, {})) attempt(pid, failure.deadline, &failure.error);
}

void AttachRetries::give_up() {
  for (const auto& [pid, failure] : std::exchange(failures_, {})) on_failure_(pid, failure.error, true);
}

void AttachRetries::attempt(Pid pid, TimePoint deadline, const Error* earlier) {
  try {
    attach_(pid);
  } catch (const Error& error) {
    const bool has_ended = error.kind() == ErrorKind::NoSuchProcess;
    const bool was_refused = earlier && earlier->kind() != ErrorKind::StillStarting;
    const bool is_final = has_ended || time_.now() >= deadline;
    if (!is_final) failures_.emplace(pid, Failure{deadline, error});
    on_failure_(pid, has_ended && was_refused ? *earlier : error, is_final);
  }
}

}  // namespace prof
