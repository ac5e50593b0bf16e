#include "platform/linux/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "core/base/error.h"

namespace prof::platform {

Descriptor::~Descriptor() {
  if (fd_ < 0) return;
  const int reason = errno;  // a caller may be about to report it
  close(fd_);
  errno = reason;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error(std::string("cannot make a pipe: ") + std::strerror(errno),
                "raise the limit on open files, which `ulimit -n` shows");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor make_event_counter() {
  Descriptor counter(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!counter) throw Error(std::string("cannot make an eventfd: ") + std::strerror(errno), "check `ulimit -n`");
  return counter;
}

std::string read_at(const Descriptor& file, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
  return bytes;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {  // whoever shares the stream made it non-blocking
      pollfd writable{fd, POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::optional<std::string> read_all(int fd) {
  std::string bytes;
  std::array<char, 16384> block;
  while (true) {
    const ssize_t size = read(fd, block.data(), block.size());
    if (size == 0) return bytes;
    if (size > 0) {
      bytes.append(block.data(), size);
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

std::optional<std::string> read_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_all(file.get()) : std::nullopt;
}

}  // namespace prof::platform
