#include "platform/linux/processes/executable.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/base/text/shell_word.h"
#include "core/base/text/split.h"
#include "platform/file_status.h"
#include "platform/linux/descriptor.h"

namespace prof::platform {
namespace {

std::string find_file(const std::string& word) {
  if (word.find('/') != std::string::npos) return file_status(word) ? word : "";
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders ? folders : "/bin:/usr/bin", ':')) {
    std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, word);
    if (file_status(path) && access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

bool is_for_windows(std::string_view start) { return start.starts_with("MZ"); }

bool is_binary(std::string_view start) {
  return is_for_windows(start) || start.starts_with(ELFMAG) || first_line(start).find('\0') != std::string_view::npos;
}

}  // namespace

Executable::Executable(std::string word)
    : word_(std::move(word)),
      path_(find_file(word_)),
      start_(read_at(Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC)), 0, 256)) {}

void Executable::exec(const char* const* argv) const {
  // If the kernel cannot run a file, execvp gives it to the shell as a script.
  if (is_binary(start_)) {
    execv(path_.c_str(), const_cast<char**>(argv));
  } else {
    execvp(word_.c_str(), const_cast<char**>(argv));
  }
}

Error Executable::error(int reason) const {
  const std::string cause = fmt::format("cannot run '{}': {}", word_, std::strerror(reason));
  if (reason == ENOEXEC) {
    return Error(cause,
                 is_for_windows(start_)
                     ? "it is a Windows program: record it with prof.exe"
                     : fmt::format("it is not a program for x86 Linux: `file {}` says what it is", shell_word(path_)),
                 ErrorKind::CommandCannotRun);
  }
  if (reason != ENOENT) return Error(cause, "check that it is a program that you may run", ErrorKind::CommandCannotRun);
  std::string hint = "the file exists, so its interpreter or loader is missing";
  if (path_.empty()) {
    hint = access(word_.c_str(), F_OK) == 0 ? fmt::format("it is not on PATH: write ./{}", word_)
                                            : "check its spelling, or give its full path";
  } else if (start_.starts_with("#!") && first_line(start_).ends_with('\r')) {
    // The kernel takes the carriage return for a part of the interpreter's name.
    hint = "its #! line ends in a carriage return: give it Unix line endings";
  }
  return Error(cause, hint, ErrorKind::CommandNotFound);
}

}  // namespace prof::platform
