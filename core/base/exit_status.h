#pragma once

#include "core/base/error.h"

namespace prof {

// prof's own exit statuses. The last three follow timeout(1), and are for `record -- COMMAND` alone.
enum class ExitStatus {
  Success = 0,
  Failure = 1,
  Usage = 2,
  Regression = 3,
  RecorderFailure = 125,
  CommandCannotRun = 126,
  CommandNotFound = 127,
};

// The status with which an error ends prof. `otherwise` is for the kinds that have no status of their own.
inline ExitStatus exit_status_of(const Error& error, ExitStatus otherwise = ExitStatus::Failure) {
  switch (error.kind()) {
    case ErrorKind::Usage:
      return ExitStatus::Usage;
    case ErrorKind::CommandNotFound:
      return ExitStatus::CommandNotFound;
    case ErrorKind::CommandCannotRun:
      return ExitStatus::CommandCannotRun;
    default:
      return otherwise;
  }
}

}  // namespace prof
