#include "platform/file_status.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "platform/linux/descriptor.h"
#include "platform/linux/processes/invoking_user.h"

namespace prof::platform {

std::optional<FileStatus> file_status(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const std::optional<User> invoker = sudo_user();
  return FileStatus{.is_users = status.st_uid == geteuid() || (invoker && status.st_uid == invoker->uid),
                    .changed_unix_seconds = status.st_ctime};
}

void copy_permissions(const std::string& from, const std::string& to) {
  struct stat original{};
  const Descriptor file(open(to.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file || stat(from.c_str(), &original) != 0 || !S_ISREG(original.st_mode)) return;
  mode_t mode = original.st_mode & DEFFILEMODE;
  // With another group, the group's bits would let other people in.
  if (fchown(file.get(), static_cast<uid_t>(-1), original.st_gid) != 0) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  fchmod(file.get(), mode);
}

}  // namespace prof::platform
