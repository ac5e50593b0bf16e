#pragma once

#include <memory>
#include <string_view>

#include "platform/linux/jit/jit_process.h"

namespace prof::platform {

// Has one process's runtime write its perf map. Calls may take seconds. Each throws Error with the reason if the
// runtime fails, or if it cannot be made sure that the request is harmless.
class MapRequest {
 public:
  virtual ~MapRequest() = default;

  virtual std::string_view runtime() const = 0;
  // What else would have it write one.
  virtual std::string_view other_way() const = 0;

  // What the maps that it has given so far leave out. Empty if nothing.
  virtual std::string omission() const { return {}; }
  // Whether a map that it has written unasked is still being added to, and is not just a list of some earlier time.
  virtual bool keeps_own_map() const = 0;

  // Has the map list all the code that there is now.
  virtual void update() = 0;
  // Has the runtime write no more.
  virtual void stop() = 0;
  // Whether the file is there only because of these requests.
  virtual bool has_caused(const struct stat& map) const = 0;
};

// Null for a process of another kind, or whose runtime is still starting. The process must outlive the request.
std::unique_ptr<MapRequest> make_jvm_request(const JitProcess& process);
std::unique_ptr<MapRequest> make_dotnet_request(const JitProcess& process);

}  // namespace prof::platform
