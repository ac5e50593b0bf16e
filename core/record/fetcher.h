#pragma once

#include <cstdint>
#include <string>

namespace prof {

// How long to wait for a server that says nothing.
enum class Patience : std::uint8_t { Usual, Little };

// Gets files from symbol servers. Each call throws Error, whose cause does not repeat the address, on any failure.
class Fetcher {
 public:
  virtual ~Fetcher() = default;

  // The usual place for prof's downloads on this system.
  virtual std::string cache_folder() const = 0;
  virtual std::string debuginfod_cache_folder() const = 0;

  // Downloads a file of a server into a new file, and makes its folder. A server that could not be reached is not asked
  // again, unless it was only slow, once, and had the usual patience.
  virtual void download(const std::string& server, const std::string& file, const std::string& destination,
                        Patience patience) = 0;

  // Asks debuginfod servers, with spaces between them, for a build's debug file, and gives its path in their client's
  // own cache. Empty where the system has no such client, so that they must be asked with download().
  virtual std::string ask_debuginfod(const std::string& servers, const std::string& build_id, Patience patience) = 0;
};

}  // namespace prof
