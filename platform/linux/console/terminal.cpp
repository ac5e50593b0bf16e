#include "platform/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/base/error.h"
#include "platform/linux/descriptor.h"

namespace prof::platform {
namespace {

int descriptor_of(Stream stream) { return stream == Stream::Out ? STDOUT_FILENO : STDERR_FILENO; }

}  // namespace

bool is_terminal(Stream stream) { return isatty(descriptor_of(stream)) != 0; }

std::optional<std::size_t> terminal_width(Stream stream) {
  const char* type = std::getenv("TERM");
  winsize size{};
  if (ioctl(descriptor_of(stream), TIOCGWINSZ, &size) != 0 || (type && std::strcmp(type, "dumb") == 0)) {
    return std::nullopt;
  }
  return size.ws_col > 0 ? size.ws_col : 80;
}

std::size_t terminal_height(Stream stream) {
  winsize size{};
  ioctl(descriptor_of(stream), TIOCGWINSZ, &size);
  return size.ws_row > 0 ? size.ws_row : 24;
}

bool write_stream(Stream stream, std::string_view bytes) {
  if (write_all(descriptor_of(stream), bytes)) return true;
  if (errno == EPIPE || stream == Stream::Err) return false;
  throw Error(std::string("cannot write to standard output: ") + std::strerror(errno), "send it somewhere else");
}

std::string read_standard_input(std::size_t size) {
  std::string bytes(size, '\0');
  return std::fread(bytes.data(), 1, size, stdin) == size ? bytes : "";
}

}  // namespace prof::platform
