#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace prof::platform {

// Owns a file descriptor. A negative one, as a failed call returns, is empty.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(long fd) : fd_(static_cast<int>(fd)) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }

 private:
  int fd_ = -1;
};

// Both ends close on exec.
struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};
Pipe make_pipe();
// An eventfd that does not block. Both throw Error if no descriptor is left.
Descriptor make_event_counter();

// Fewer bytes, or none, where the file has no more or cannot be read.
std::string read_at(const Descriptor& file, std::uint64_t offset, std::size_t size);

// These go on through short transfers and signals. On failure, errno says why.
bool write_all(int fd, std::string_view bytes);
std::optional<std::string> read_all(int fd);
std::optional<std::string> read_file(const std::string& path);

}  // namespace prof::platform
