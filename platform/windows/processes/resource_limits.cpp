#include "platform/resource_limits.h"

#include <thread>

namespace prof::platform {

ResourceLimits resource_limits(const std::string& /*root*/) {
  return {.cpus = std::max(std::thread::hardware_concurrency(), 1U)};
}

// Windows ends no process for lack of memory: it fails the allocation.
void offer_to_oom_killer() {}

}  // namespace prof::platform
