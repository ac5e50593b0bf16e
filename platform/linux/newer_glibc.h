#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

// Stand-ins for functions that came after glibc 2.28, which the portable prof is linked against.
namespace prof::platform {

inline pid_t own_tid() { return static_cast<pid_t>(syscall(SYS_gettid)); }

// The name to search for, of the errors that perf_event_open and ptrace give.
inline std::string errno_name(int reason) {
  constexpr std::pair<int, const char*> names[] = {{EACCES, "EACCES"}, {EBUSY, "EBUSY"},          {EINVAL, "EINVAL"},
                                                   {EMFILE, "EMFILE"}, {ENODEV, "ENODEV"},        {ENOENT, "ENOENT"},
                                                   {ENOMEM, "ENOMEM"}, {ENOSYS, "ENOSYS"},        {EPERM, "EPERM"},
                                                   {ESRCH, "ESRCH"},   {EOPNOTSUPP, "EOPNOTSUPP"}};
  for (const auto& [number, name] : names) {
    if (number == reason) return name;
  }
  return "errno " + std::to_string(reason);
}

}  // namespace prof::platform
