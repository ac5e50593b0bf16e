#pragma once

#include <string>

#include "core/base/error.h"

namespace prof::platform {

// The file that a command's first word names, as a shell would find it.
class Executable {
 public:
  explicit Executable(std::string word);

  // Returns only on failure, with errno set. It only makes system calls, so it can follow a fork.
  void exec(const char* const* argv) const;
  // Why exec() failed with this errno.
  Error error(int reason) const;

 private:
  std::string word_;
  std::string path_;   // empty if no file was found
  std::string start_;  // of that file
};

}  // namespace prof::platform
