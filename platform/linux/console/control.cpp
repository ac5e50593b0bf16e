#include "platform/control.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "platform/control_name.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/invoking_user.h"

namespace prof::platform {
namespace {

constexpr char done = '!';

// In the abstract namespace, which has no files to plant a link at, and no permissions: each end checks the other.
sockaddr_un address_of(const std::string& recording_path) {
  sockaddr_un address{AF_UNIX, {}};
  control_name(recording_path, false).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

uid_t peer_of(const Descriptor& connection) {
  ucred peer{.pid = 0, .uid = static_cast<uid_t>(-1), .gid = 0};
  socklen_t size = sizeof peer;
  getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.uid;
}

}  // namespace

struct ControlListener::State {
  Descriptor listener;
  Descriptor client;
  bool owes_answer = false;

  void answer() {
    if (!std::exchange(owes_answer, false)) return;
    send(client.get(), &done, 1, MSG_NOSIGNAL);
    client = {};
  }
};

ControlListener::ControlListener(const std::string& recording_path)
    : state_(std::make_unique<State>(Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)))) {
  const int socket_error = state_->listener ? 0 : errno;
  const sockaddr_un address = address_of(recording_path);
  if (socket_error != 0 ||
      bind(state_->listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(state_->listener.get(), 8) != 0) {
    const int reason = socket_error != 0 ? socket_error : errno;
    if (reason == EADDRINUSE) throw control_in_use(recording_path);
    throw Error(std::string("`prof control` cannot reach this recording, which has no socket: ") +
                std::strerror(reason));
  }
}

ControlListener::~ControlListener() { state_->answer(); }

std::optional<ControlRequest> ControlListener::poll() {
  state_->answer();
  if (!state_->client) {
    // An accept that finds nothing still makes and frees a socket.
    if (pollfd listener{state_->listener.get(), POLLIN}; ::poll(&listener, 1, 0) <= 0) return std::nullopt;
    Descriptor client(accept4(state_->listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!client) return std::nullopt;
    const uid_t peer = peer_of(client);
    if (peer != 0 && peer != geteuid() && peer != sudo_user().value_or(User{}).uid) return std::nullopt;
    state_->client = std::move(client);
  }
  ControlRequest request{};
  const ssize_t size = read(state_->client.get(), &request, 1);
  if (size == 0) state_->client = {};
  state_->owes_answer = size == 1;
  return size == 1 ? std::optional(request) : std::nullopt;
}

void send_request(const std::string& recording_path, ControlRequest request) {
  const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_un address = address_of(recording_path);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw no_recorder(recording_path);
  const uid_t peer = peer_of(connection);
  if (peer != 0 && geteuid() != 0 && peer != geteuid()) throw control_denied(recording_path);
  char answer = 0;
  send(connection.get(), &request, 1, MSG_NOSIGNAL);
  if (read(connection.get(), &answer, 1) == 1) return;
  throw peer == geteuid() || geteuid() == 0 ? no_recorder(recording_path) : control_denied(recording_path);
}

}  // namespace prof::platform
