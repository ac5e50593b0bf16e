#include "platform/planted_links.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "core/base/error.h"
#include "platform/linux/processes/invoking_user.h"

namespace prof::platform {
namespace {

namespace fs = std::filesystem;

void check(const fs::path& folder, int links_left) {
  fs::path so_far;
  for (const fs::path& part : folder) {
    struct stat status{};
    so_far /= part;
    if (lstat(so_far.c_str(), &status) != 0) return;
    if (!S_ISLNK(status.st_mode)) continue;
    if (status.st_uid != 0 && status.st_uid != sudo_user().value_or(User{}).uid) {
      throw Error(fmt::format("'{}' is a link that belongs to user {}, and root does not write through it",
                              so_far.string(), status.st_uid),
                  "name the real folder, if that is the one you mean");
    }
    std::error_code ignored;
    if (links_left > 0) check(so_far.parent_path() / fs::read_symlink(so_far, ignored), links_left - 1);
  }
}

}  // namespace

void refuse_planted_links(const std::string& folder) {
  constexpr int most_that_the_kernel_follows = 40;
  const bool is_loop = access(folder.c_str(), F_OK) != 0 && errno == ELOOP;
  if (geteuid() == 0 && !is_loop) check(folder, most_that_the_kernel_follows);
}

}  // namespace prof::platform
