#pragma once

#include <functional>
#include <map>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/profile/ids.h"

namespace prof {

// Attaches to processes, and tries again for a while if that fails. A process is often found within milliseconds of
// its birth, when the system may not yet let it be opened, or may describe it wrongly.
class AttachRetries {
 public:
  // Process IDs are used again, so an ID is not kept for long without fresh evidence of whose it is.
  static constexpr std::chrono::seconds retry_window{2};

  using Attach = std::function<void(Pid)>;
  // `is_final` says that there will be no more attempts. If the process has ended since an earlier attempt, the error
  // is the one for which that was refused.
  using OnFailure = std::function<void(Pid, const Error&, bool is_final)>;

  AttachRetries(const TimeSource& time, Attach attach, OnFailure on_failure)
      : time_(time), attach_(std::move(attach)), on_failure_(std::move(on_failure)) {}

  // Tries now. This also starts the process's window afresh.
  void attach(Pid pid);
  // Tries each process that has failed so far.
  void retry();
  // Tells of each such process that its last failure was final.
  void give_up();

 private:
  struct Failure {
    TimePoint deadline;
    Error error;
  };

  void attempt(Pid pid, TimePoint deadline, const Error* earlier);

  const TimeSource& time_;
  Attach attach_;
  OnFailure on_failure_;
  std::map<Pid, Failure> failures_;
};

}  // namespace prof
