#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace prof {

// What went wrong, for code that must react to one failure and not to another. Messages are only for people.
enum class ErrorKind : std::uint8_t {
  Other,
  Usage,             // the command line is wrong
  NoSuchProcess,     // it has ended, or never existed
  StillStarting,     // the process is too new to be classified or read; it may be a moment later
  CommandNotFound,   // of `record -- COMMAND`
  CommandCannotRun,  // likewise: it exists, but could not be started
  OtherBuild,        // a debug file is sound, but belongs to another build of the binary
  Unsuitable,        // a file is sound, but is not the one that is sought, or lacks what is wanted of it
  Timeout,           // a helper process or a server gave no answer in time
  ManagedCode,       // the file is a .NET assembly or a portable PDB
};

// A failure that the user can act on. what() is the cause; the hint is the next step, and may span lines.
// Both start in lower case and have no full stop.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, std::string hint = {}, ErrorKind kind = ErrorKind::Other)
      : std::runtime_error(cause), hint_(std::move(hint)), kind_(kind) {}

  const std::string& hint() const { return hint_; }
  ErrorKind kind() const { return kind_; }

 private:
  std::string hint_;
  ErrorKind kind_;
};

}  // namespace prof
