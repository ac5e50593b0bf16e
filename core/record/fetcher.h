#pragma once

#include <string>

namespace prof {

// Gets files from symbol servers. Each call throws Error, whose cause does not repeat the address, on any failure.
class Fetcher {
 public:
  virtual ~Fetcher() = default;

  // The usual place for prof's downloads on this system.
  virtual std::string cache_folder() const = 0;

  // Downloads a file of a server into a new file, and makes its folder. A server that could not be reached is not asked
  // again.
  virtual void download(const std::string& server, const std::string& file, const std::string& destination) = 0;

  // Asks the servers of DEBUGINFOD_URLS for a build's debug file, and gives its path in their client's own cache.
  // Empty where the system has no such client, so that they must be asked with download().
  virtual std::string ask_debuginfod(const std::string& servers, const std::string& build_id) = 0;
};

}  // namespace prof
