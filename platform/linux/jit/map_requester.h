#pragma once

#include <functional>
#include <future>

#include "core/base/chore.h"
#include "platform/linux/jit/map_request.h"

namespace prof::platform {

// Keeps the perf map of a JVM or a .NET process up to date, from a thread of its own. After one failure it asks no
// more.
class MapRequester {
 public:
  explicit MapRequester(const JitProcess& process) : process_(process) {}
  MapRequester(const MapRequester&) = delete;
  ~MapRequester();

  // Begins an update, if one is due.
  void poll();
  // Makes a last update, and has the runtime stop. After `hold_map`, /tmp is put back as it was.
  void finish(const std::function<void()>& hold_map);
  // After that. Each is empty if there is none.
  const std::string& omission() const { return omission_; }
  const std::string& failure() const { return failure_; }

 private:
  void update();
  void set_aside(const struct stat& map);
  void clean_up(const std::function<void()>& hold_map);
  void attempt(const std::function<void()>& action);

  const JitProcess& process_;
  // While `updating_` runs, only its thread touches the rest.
  Chore updates_{{.shortest = std::chrono::seconds(1), .max_share = 0.01}};
  std::unique_ptr<MapRequest> request_;
  std::string omission_;
  std::string failure_;
  std::string set_aside_name_;  // of a map that was there before; empty if there was none
  std::future<void> updating_;
};

}  // namespace prof::platform
