#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "core/base/helper_process.h"
#include "core/record/fetcher.h"

namespace prof::remote {

// What a helper needs of the system that it runs on.
class HelperSystem {
 public:
  using Report = std::function<void(const std::string&)>;

  virtual ~HelperSystem() = default;

  // That many bytes from the pool, or nothing if it closes the pipe first.
  virtual std::string read(std::size_t size) = 0;
  virtual void write(std::string_view bytes) = 0;
  // Of the calling thread, for good.
  virtual void lower_thread_priority(LowPriority priority) = 0;
  // One that does not ask these servers. It reports lines for the user, and each further server that it cannot reach.
  virtual std::unique_ptr<Fetcher> make_fetcher(const std::set<std::string>& unreachable_servers, Report on_progress,
                                                Report on_unreachable) = 0;
};

// The life of one of HelperPool's helpers: it answers requests about one module until the pool closes the pipe.
void serve_requests(HelperSystem& system);

}  // namespace prof::remote
