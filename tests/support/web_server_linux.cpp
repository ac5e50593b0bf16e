#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>

#include "tests/support/web_server.h"

namespace prof::test {

WebServer::WebServer(Answer answer) : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 16) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this, answer = std::move(answer)] {
    while (const platform::Descriptor client{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      std::string request;
      for (char byte = 0; !request.ends_with("\r\n\r\n") && recv(client.get(), &byte, 1, 0) == 1;) request += byte;
      if (!request.starts_with("GET ")) continue;
      ++requests_;
      answer(request.substr(4, request.find(' ', 4) - 4),
             [&](std::string_view bytes) { return send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) >= 0; });
    }
  });
}

WebServer::~WebServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

std::string WebServer::reply(const std::string& status, const std::string& body, const std::string& headers) {
  return "HTTP/1.1 " + status + "\r\nConnection: close\r\n" + headers +
         "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

}  // namespace prof::test
