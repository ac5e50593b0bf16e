#pragma once

#include <functional>
#include <set>
#include <string>

#include "core/record/fetcher.h"

namespace prof::platform {

// Fetches debug files. It gives up at once on an answer that does not start as one, and on one of over 4 GiB, or of
// over 1 GiB if the server did not tell its size.
class Downloader final : public Fetcher {
 public:
  struct Observer {
    std::function<void(const std::string&)> on_progress;     // a line for the user
    std::function<void(const std::string&)> on_unreachable;  // what to add to the next Downloader's `unreachable`
  };

  Downloader(std::set<std::string> unreachable, Observer observer)
      : unreachable_(std::move(unreachable)), observer_(std::move(observer)) {}

  std::string cache_folder() const override;
  std::string debuginfod_cache_folder() const override;
  void download(const std::string& server, const std::string& file, const std::string& destination,
                Patience patience) override;
  std::string ask_debuginfod(const std::string& servers, const std::string& build_id, Patience patience) override;

 private:
  void ask(const std::string& server, Patience patience, const std::function<void()>& request);
  bool report_progress(std::string_view name, std::uint64_t done, std::uint64_t all);

  std::set<std::string> unreachable_;
  Observer observer_;
  std::string last_progress_;
};

}  // namespace prof::platform
