#include "platform/writable_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <tuple>

#include "platform/linux/descriptor.h"
#include "platform/linux/processes/invoking_user.h"

namespace prof::platform {
namespace {

class File final : public WritableFile {
 public:
  explicit File(int fd) : file_(fd) {
    if (!file_) throw std::system_error(errno, std::generic_category());
  }

  void write(std::string_view bytes) override {
    if (!write_all(file_.get(), bytes)) throw std::system_error(errno, std::generic_category());
  }

  std::optional<std::string> contents_if_deleted() override {
    struct stat status{};
    if (fstat(file_.get(), &status) != 0 || status.st_nlink > 0) return std::nullopt;
    lseek(file_.get(), 0, SEEK_SET);
    return read_all(file_.get());
  }

 private:
  Descriptor file_;
};

// Another user's recording cannot be opened, but it can be replaced by anyone who may write to its folder.
bool is_listed_as_locked(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return false;
  const std::string file = fmt::format(" {:02x}:{:02x}:{} ", major(status.st_dev), minor(status.st_dev), status.st_ino);
  return read_file("/proc/locks").value_or("").find(file) != std::string::npos;
}

}  // namespace

std::unique_ptr<WritableFile> create_file(const std::string& path, Access access) {
  const mode_t mode = access == Access::OwnerOnly ? 0600 : 0666;
  const int fd = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  auto file = std::make_unique<File>(fd);
  flock(fd, LOCK_EX | LOCK_NB);  // for is_being_written
  if (const std::optional<User> user = sudo_user()) std::ignore = fchown(fd, user->uid, user->gid);
  return file;
}

bool is_being_written(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file) return errno == EACCES && is_listed_as_locked(path);
  return flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void move_file(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw std::system_error(errno, std::generic_category());
}

std::unique_ptr<WritableFile> open_device(const std::string& path) {
  struct stat status{};
  // A link that another user planted is replaced, not followed.
  if (lstat(path.c_str(), &status) != 0 ||
      (S_ISLNK(status.st_mode) && status.st_uid != geteuid() && status.st_uid != 0))
    return nullptr;
  if (stat(path.c_str(), &status) != 0) return nullptr;
  // /dev/stdout and its like lead to a regular file when the stream is redirected, and must not be replaced.
  const bool names_a_stream =
      path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
  if (!names_a_stream && !S_ISCHR(status.st_mode) && !S_ISFIFO(status.st_mode)) {
    if (S_ISREG(status.st_mode)) return nullptr;
    throw std::system_error(std::make_error_code(std::errc::not_supported));
  }
  // Without O_NONBLOCK, a pipe that nobody reads would hold prof here for ever.
  return std::make_unique<File>(open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

bool shares_stream(const std::string& path, Stream stream) {
  struct stat file{};
  struct stat other{};
  return stat(path.c_str(), &file) == 0 && !S_ISCHR(file.st_mode) &&
         fstat(stream == Stream::Out ? STDOUT_FILENO : STDERR_FILENO, &other) == 0 && file.st_dev == other.st_dev &&
         file.st_ino == other.st_ino;
}

bool divert_output_from(const std::string& path) {
  if (!shares_stream(path, Stream::Out)) return false;
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return true;
}

}  // namespace prof::platform
