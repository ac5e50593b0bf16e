#pragma once

#include <unistd.h>

#include <cstdlib>
#include <optional>

namespace prof::platform {

struct User {
  uid_t uid = 0;
  gid_t gid = 0;
};

// The user who typed `sudo prof`; nothing when prof was not run that way.
inline std::optional<User> sudo_user() {
  const char* uid = std::getenv("SUDO_UID");
  const char* gid = std::getenv("SUDO_GID");
  if (geteuid() != 0 || !uid || !gid) return std::nullopt;
  const User user{static_cast<uid_t>(std::strtoul(uid, nullptr, 10)),
                  static_cast<gid_t>(std::strtoul(gid, nullptr, 10))};
  return user.uid == 0 ? std::nullopt : std::optional(user);
}

}  // namespace prof::platform
