#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include "platform/linux/descriptor.h"

namespace prof::test {

// An HTTP server on a free port of loopback, which answers one request at a time.
class WebServer {
 public:
  using Send = std::function<bool(std::string_view)>;  // false once the client has gone
  using Answer = std::function<void(const std::string& path, const Send& send)>;

  explicit WebServer(Answer answer);
  ~WebServer();

  std::string port() const { return std::to_string(port_); }
  std::string url() const { return "http://127.0.0.1:" + port(); }
  int requests() const { return requests_; }

  static std::string reply(const std::string& status, const std::string& body, const std::string& headers = "");

 private:
  platform::Descriptor listener_;
  int port_ = 0;
  std::atomic<int> requests_ = 0;
  std::thread thread_;
};

}  // namespace prof::test
