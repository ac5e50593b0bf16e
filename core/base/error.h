#pragma once

#include <stdexcept>
#include <string>
#include <utility>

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

// A failure that the user can act on. what() is the cause; the hint is the next step, and may span lines.
// Both start in lower case and have no full stop.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, std::string hint = {}, ExitStatus status = ExitStatus::Failure)
      : std::runtime_error(cause), hint_(std::move(hint)), status_(status) {}

  const std::string& hint() const { return hint_; }
  ExitStatus status() const { return status_; }

 private:
  std::string hint_;
  ExitStatus status_;
};

}  // namespace prof
